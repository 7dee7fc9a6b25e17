// The C API of the execution-time table.

#include <exception>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include "core/record/cold_section.h"
#include "core/record/sized.h"
#include "ringtrace/exec_time.h"
#include "writers/compat/exec_time_file.h"

struct ringtrace_exec_time_table {
  mutable std::mutex mutex;
  ringtrace::internal::ExecTimes times;
};

namespace ringtrace::internal {
namespace {

// A file's lock keeps out other processes only.
std::mutex exec_time_save_mutex;

ExecTimes::Key ExecTimeKeyOf(const ringtrace_exec_time_key& key) {
  const auto text = [](ringtrace_text raw) {
    return raw.data == nullptr ? std::string()
                               : ValidUtf8({raw.data, raw.length});
  };
  return {text(key.backend), text(key.type), key.quantized != 0};
}

absl::Status SaveExecTimes(const ExecTimes& ours, const std::string& path) {
  const std::lock_guard lock(exec_time_save_mutex);
  OutputFile file(path);
  absl::Status status = file.Open();
  if (status.ok() && file.is_stream()) {
    status = absl::UnknownError("it is a pipe, a device or a standard stream");
  }
  if (!status.ok()) return absl::UnknownError(WriteFailure(path, status));
  absl::StatusOr<ExecTimes> times = AdoptExecTimes(file);
  if (!times.ok()) return times.status();
  for (const auto& [key, list] : ours.lists()) {
    for (const auto& [size, us] : list) times->Set(key, size, us);
  }
  status = WriteExecTimes(*times, file);
  if (status.ok()) return status;
  file.RemoveIfCreated();
  return absl::UnknownError(WriteFailure(path, status));
}

// Runs `action(path)`, and puts its Status in `result`.
template <typename Action>
int WithExecTimeFile(const ringtrace_exec_time_table* table, const char* path,
                     size_t length, ringtrace_result* result, Action action) {
  const ColdSection section;
  if (table == nullptr) return Answer("there is no table", 0, result);
  if (path == nullptr || length == 0) {
    return Answer("the table's path is empty", 0, result);
  }
  try {
    const absl::Status status = action(std::string(path, length));
    return Answer(status.message(), 0, result);
  } catch (const std::exception&) {
    return Answer("out of memory", 0, result);
  }
}

}  // namespace

extern "C" {

RINGTRACE_API ringtrace_exec_time_table* ringtrace_exec_time_create() noexcept {
  return new (std::nothrow) ringtrace_exec_time_table;
}

RINGTRACE_API void ringtrace_exec_time_destroy(
    ringtrace_exec_time_table* table) noexcept {
  delete table;
}

RINGTRACE_API int64_t
ringtrace_exec_time_lookup(const ringtrace_exec_time_table* table,
                           ringtrace_exec_time_key key) noexcept {
  if (table == nullptr) return ExecTimeTable::kNotFound;
  try {
    const std::lock_guard lock(table->mutex);
    return table->times.Lookup(ExecTimeKeyOf(key), key.io_bytes);
  } catch (const std::exception&) {
    return ExecTimeTable::kNotFound;
  }
}

RINGTRACE_API int ringtrace_exec_time_update(ringtrace_exec_time_table* table,
                                             ringtrace_exec_time_key key,
                                             int64_t us) noexcept {
  if (table == nullptr || us < 0 || us > ExecTimeTable::kUnsupported ||
      key.io_bytes > ExecTimes::kMaxSize) {
    return 0;
  }
  try {
    const std::lock_guard lock(table->mutex);
    table->times.Update(ExecTimeKeyOf(key), key.io_bytes, us);
    return 1;
  } catch (const std::exception&) {
    return 0;
  }
}

RINGTRACE_API int ringtrace_exec_time_load(ringtrace_exec_time_table* table,
                                           const char* path, size_t length,
                                           ringtrace_result* result) noexcept {
  return WithExecTimeFile(
      table, path, length, result, [&](const std::string& file) {
        absl::StatusOr<ExecTimes> times = ReadExecTimes(file);
        if (!times.ok()) return times.status();
        const std::lock_guard lock(table->mutex);
        table->times = *std::move(times);
        return absl::OkStatus();
      });
}

RINGTRACE_API int ringtrace_exec_time_save(
    const ringtrace_exec_time_table* table, const char* path, size_t length,
    ringtrace_result* result) noexcept {
  return WithExecTimeFile(table, path, length, result,
                          [&](const std::string& file) {
                            // A copy, so that lookups do not wait for the disk.
                            std::unique_lock lock(table->mutex);
                            const ExecTimes times = table->times;
                            lock.unlock();
                            return SaveExecTimes(times, file);
                          });
}

}  // extern "C"

}  // namespace ringtrace::internal
