#include "writers/live/black_box.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/record/cold_section.h"
#include "core/record/mailbox.h"
#include "core/record/registry.h"
#include "writers/capture/black_box_format.h"
#include "writers/text/escape.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {
namespace {

using black_box::kDefinitionsFile;
using black_box::kLockFile;
using black_box::kStateFile;
constexpr char kNewStateFile[] = "new";
constexpr char kNewDefinitionsFile[] = "new-definitions";

std::string QuotedBytes(absl::string_view text) {
  return JsonString(ValidUtf8(text));
}

std::string DefinitionLine(const Definition& definition) {
  const OpDetails& op = definition.op;
  return absl::StrCat(
      "[", static_cast<int>(definition.type), ",", definition.id, ",",
      definition.parent, ",", definition.index, ",", definition.ticks, ",",
      QuotedBytes(definition.name), ",", QuotedBytes(op.type), ",",
      QuotedBytes(op.backend), ",", op.fused, ",", op.io_bytes, ",",
      op.quantized ? 1 : 0, ",", ShapesJson(op.input_shapes), ",",
      QuotedBytes(op.layer), ",", ShapesJson(op.output_shapes), ",",
      QuotedBytes(op.data_type), ",", op.flops, "]\n");
}

void AddOpenSpan(const OpenSpans::Begin& begin, std::string& out) {
  absl::StrAppend(&out, out.back() == '[' ? "[" : ",[", begin.ring, ",",
                  begin.position);
  for (uint32_t i = 0; i < begin.size; ++i) {
    const Record& record = begin.records[i];
    absl::StrAppend(&out, ",", record.value, ",", record.tag, ",", record.arg);
  }
  out += "]";
}

// Beyond the limit, a write on a host's thread would raise SIGXFSZ.
bool WithinFileLimit(uint64_t size) {
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (size > limit.rlim_cur) errno = EFBIG;
  return size <= limit.rlim_cur;
}

std::vector<Definition> AliveDefinitions() {
  const ColdSection section;
  const std::lock_guard lock(ColdMutex());
  return Registry::Get().Alive();
}

GuardedFd CreatePrivate(const std::string& path, int flags = 0) {
  GuardedFd file = GuardedFd::Open(path, O_RDWR | O_CREAT | flags);
  if (file.Get() >= 0) fchmod(file.Get(), S_IRUSR | S_IWUSR);
  return file;
}

}  // namespace

std::shared_ptr<BlackBox> BlackBox::Make(const std::string& parent,
                                         Problems& problems,
                                         WriteCall write_call) {
  mkdir(parent.c_str(), S_IRWXU);
  std::string folder = absl::StrCat(parent, "/ringtrace-", getpid(), "-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) {
    problems.Report(absl::StrCat("cannot write a black box in ", parent, ": ",
                                 std::generic_category().message(errno)));
    return nullptr;
  }
  struct statfs system = {};
  if (statfs(folder.c_str(), &system) == 0 && system.f_type != TMPFS_MAGIC) {
    Say(absl::StrCat(parent,
                     " is not on tmpfs, so the black box will stall recording "
                     "threads now and then; /dev/shm usually is"));
  }
  auto box = std::make_shared<BlackBox>(folder + "/", problems, write_call);
  box->definitions_ = box->CreateDefinitions(kDefinitionsFile);
  box->lock_ = CreatePrivate(box->folder_ + kLockFile);
  struct flock whole = {};
  whole.l_type = F_WRLCK;
  fcntl(box->lock_.Get(), F_SETLK, &whole);
  return box;
}

void BlackBox::AwaitFirstState() const {
  constexpr int kNaps = 500;
  for (int i = 0; i < kNaps && !has_state_; ++i) Nap(1'000'000);
}

void BlackBox::Remove() {
  std::shared_ptr<DefinitionsFile> definitions;  // Closed without the lock.
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(problems_, nullptr) == nullptr) return;
    definitions.swap(definitions_);
  }
  // A thread that is in the middle of a call may still add a file.
  constexpr int kAttempts = 16;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (const char* name : {kNewStateFile, kStateFile, kNewDefinitionsFile,
                             kDefinitionsFile, kLockFile}) {
      unlink((folder_ + name).c_str());
    }
    for (uint32_t i = 0; i < ring_files_; ++i) Delete(i);
    if (rmdir(folder_.c_str()) == 0 || errno != ENOTEMPTY) break;
  }
  lock_ = {};
}

bool BlackBox::removed() {
  const std::lock_guard lock(mutex_);
  return problems_ == nullptr;
}

std::string BlackBox::RingPath(uint32_t file) const {
  return absl::StrCat(folder_, "ring-", file);
}

void* BlackBox::Map(uint32_t file, size_t offset, size_t bytes,
                    void* hint) noexcept {
  try {
    return removed() ? nullptr : MapRing(file, offset, bytes, hint);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void BlackBox::Delete(uint32_t file) { unlink(RingPath(file).c_str()); }

void* BlackBox::MapRing(uint32_t file, size_t offset, size_t bytes,
                        void* hint) {
  const GuardedFd opened = CreatePrivate(RingPath(file));
  const int fd = opened.Get();
  // Space is taken now: a full disk would later be a SIGBUS in the host.
  const int error = fd < 0 || !WithinFileLimit(offset + bytes)
                        ? errno
                        : posix_fallocate(fd, static_cast<off_t>(offset),
                                          static_cast<off_t>(bytes));
  void* memory = error != 0 ? MAP_FAILED
                            : mmap(hint, bytes, PROT_READ | PROT_WRITE,
                                   MAP_SHARED, fd, static_cast<off_t>(offset));
  if (memory == MAP_FAILED) {
    Fail(error != 0 ? error : errno);
    return nullptr;
  }
  // MAP_POPULATE would leave a shared page to fault at its first write.
  constexpr size_t kSmallestPage = 4096;
  auto* const touched = static_cast<volatile char*>(memory);
  for (size_t i = 0; i < bytes; i += kSmallestPage) {
    const char kept = touched[i];
    touched[i] = kept;
  }
  return memory;
}

void BlackBox::Define(absl::Span<const Definition> definitions) noexcept {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<DefinitionsFile> files[] = {definitions_, compacted_};
  lock.unlock();
  try {
    for (const auto& file : files) {
      if (file != nullptr) Append(*file, definitions);
    }
  } catch (const std::exception&) {
    // The recording goes on. A reader counts the events that lack a definition.
  }
}

void BlackBox::OnStart(const ProcessInfo& process) {
  const auto quoted = [](std::string* out, const std::string& text) {
    *out += QuotedBytes(text);
  };
  process_text_ = absl::StrCat(
      "{\"version\":", black_box::kVersion, ",\"pid\":", process.pid,
      ",\"name\":", QuotedBytes(process.name),
      ",\"clock\":", QuotedBytes(process.clock), ",\"process\":[",
      process.ticks_are_ns ? 1 : 0, ",", process.span_cost_ns, ",",
      process.start.ticks, ",", process.start.ns, ",", process.start_unix_ns,
      ",", process.has_usage ? 1 : 0, ",", process.start_usage.maxrss_kb, ",",
      process.start_usage.minflt, ",",
      process.usage_source != UsageSource::kProcess ? 1 : 0,
      "],\"core_types\":[", absl::StrJoin(process.core_types, ",", quoted),
      "]");
}

void BlackBox::OnDefinition(const Definition& definition) {
  if (definition.type == Definition::Type::kSubgraph) {
    subgraphs_by_session_[definition.parent].push_back(definition.id);
  } else if (definition.type == Definition::Type::kSessionEnd) {
    const auto ended = subgraphs_by_session_.extract(definition.id);
    if (ended.empty()) return;
    for (const uint32_t id : ended.mapped()) ended_subgraphs_[0].push_back(id);
  }
}

void BlackBox::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  if (ring == kKernelRing) return;  // They would not survive the process.
  open_.Add(ring, records);
  changed_ = true;
}

void BlackBox::OnSweep(const Sweep& sweep) {
  faults_ += sweep.faults;
  if (!std::exchange(changed_, false)) return;
  open_.EndSweep();
  for (const uint32_t id : ended_subgraphs_[1]) open_.Forget(id);
  ended_subgraphs_[1] = std::exchange(ended_subgraphs_[0], {});

  std::string text = absl::StrCat(
      process_text_, ",\"sweep\":[", sweep.cutoff.ticks, ",", sweep.cutoff.ns,
      ",", sweep.usage.maxrss_kb, ",", sweep.usage.minflt, "],\"faults\":[");
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ",", faults_[static_cast<Fault>(i)]);
  }
  const auto read = [](std::string* out, const OpenSpans::RingState& ring) {
    absl::StrAppend(out, ring.read);
  };
  absl::StrAppend(&text, "],\"read\":[",
                  absl::StrJoin(open_.rings(), ",", read), "],\"runs\":[",
                  absl::StrJoin(open_.runs(), ",", absl::PairFormatter(",")),
                  "],\"open\":[");
  for (const OpenSpans::RingState& ring : open_.rings()) {
    for (const OpenSpans::Begin& begin : ring.stack) AddOpenSpan(begin, text);
  }
  for (const auto& [token, begin] : open_.tokens()) AddOpenSpan(begin, text);
  WriteState(text + "]}\n");
  has_state_ = true;
}

void BlackBox::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint == Checkpoint::kFinal) return Remove();
  changed_ = true;  // For a fresh reading of the clocks.
  CompactDefinitions();
}

std::shared_ptr<BlackBox::DefinitionsFile> BlackBox::CreateDefinitions(
    const char* name) {
  auto file = std::make_shared<DefinitionsFile>();
  file->fd = CreatePrivate(folder_ + name, O_TRUNC | O_APPEND);
  return file->fd.Get() >= 0 || Fail(errno) ? file : nullptr;
}

bool BlackBox::Append(DefinitionsFile& file,
                      absl::Span<const Definition> definitions) {
  // The kernel lets one thread at a time append, so each write is kept short.
  constexpr size_t kBytesAtOnce = 16 << 10;
  std::string lines;
  for (const Definition& definition : definitions) {
    lines += DefinitionLine(definition);
    if (lines.size() < kBytesAtOnce && &definition != &definitions.back()) {
      continue;
    }
    if (!Write(DescriptorOf(file), lines, file.size += lines.size())) {
      return false;
    }
    lines.clear();
  }
  return true;
}

bool BlackBox::Write(int fd, const std::string& text, uint64_t size) {
  if (fd < 0 || !WithinFileLimit(size)) return Fail(errno);
  const ssize_t written = write_(fd, text.data(), text.size());
  return written == static_cast<ssize_t>(text.size()) ||
         Fail(written < 0 ? errno : ENOSPC);
}

bool BlackBox::Rename(const char* from, const char* to) {
  return std::rename((folder_ + from).c_str(), (folder_ + to).c_str()) == 0 ||
         Fail(errno);
}

bool BlackBox::Fail(int error) {
  const std::lock_guard lock(mutex_);
  if (problems_ == nullptr) return false;
  problems_->Mention(absl::StrCat("cannot write the black box ", folder_, ": ",
                                  std::generic_category().message(error)));
  return false;
}

int BlackBox::DescriptorOf(DefinitionsFile& file) {
  std::unique_lock lock(mutex_);
  if (const int fd = file.fd.Get(); fd >= 0) return fd;
  const bool is_new = &file == compacted_.get();
  lock.unlock();
  constexpr int kFlags = O_WRONLY | O_APPEND;
  GuardedFd opened;
  if (is_new) opened = GuardedFd::Open(folder_ + kNewDefinitionsFile, kFlags);
  if (opened.Get() < 0) {
    opened = GuardedFd::Open(folder_ + kDefinitionsFile, kFlags);
  }
  const int fd = opened.Get();
  if (fd < 0) return fd;
  lock.lock();
  // Another thread may have been quicker, and be using its descriptor.
  const int other = file.fd.Get();
  if (other >= 0 && other != fd) return other;
  file.fd = std::move(opened);
  return fd;
}

void BlackBox::WriteState(const std::string& text) {
  if (removed()) return;
  const GuardedFd file = CreatePrivate(folder_ + kNewStateFile, O_TRUNC);
  if (Write(file.Get(), text, text.size())) Rename(kNewStateFile, kStateFile);
}

// A server with a session for each request would otherwise fill the folder.
//
// The new file gets other threads' definitions from before the Registry is
// copied, so none is missed. The reader skips those that it has twice.
void BlackBox::CompactDefinitions() {
  constexpr uint64_t kSlackBytes = 4 << 20;
  std::unique_lock lock(mutex_);
  // It is closed, and so deleted, without the lock.
  const std::shared_ptr<DefinitionsFile> old = definitions_;
  lock.unlock();
  if (old == nullptr || old->size < compact_at_ + kSlackBytes) return;
  const auto file = CreateDefinitions(kNewDefinitionsFile);
  if (file == nullptr) return;
  lock.lock();
  compacted_ = file;
  lock.unlock();

  const auto finish = [&](bool replaced) {
    const std::lock_guard finishing(mutex_);
    compacted_ = nullptr;
    if (replaced && problems_ != nullptr) definitions_ = file;
  };
  try {
    finish(Append(*file, AliveDefinitions()) &&
           Rename(kNewDefinitionsFile, kDefinitionsFile));
  } catch (const std::exception&) {
    finish(false);
    throw;
  }
  compact_at_ = 2 * file->size;
}

}  // namespace ringtrace::internal
