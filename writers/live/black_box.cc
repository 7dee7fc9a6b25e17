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
#include <cstring>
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
constexpr char kTemporaryFile[] = "new";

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

GuardedFd CreatePrivate(const std::string& path) {
  GuardedFd file = GuardedFd::Open(path, O_RDWR | O_CREAT | O_TRUNC);
  if (file.Get() >= 0) fchmod(file.Get(), S_IRUSR | S_IWUSR);
  return file;
}

}  // namespace

std::shared_ptr<BlackBox> BlackBox::Make(const std::string& parent,
                                         Problems& problems) {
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
  auto box = std::make_shared<BlackBox>(folder + "/", problems);
  box->definitions_ = CreatePrivate(box->folder_ + kDefinitionsFile);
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
  const std::lock_guard lock(mutex_);
  if (std::exchange(problems_, nullptr) == nullptr) return;
  for (const char* name :
       {kStateFile, kDefinitionsFile, kTemporaryFile, kLockFile}) {
    unlink((folder_ + name).c_str());
  }
  for (uint32_t i = 0; i < ring_files_; ++i) {
    unlink(absl::StrCat(folder_, "ring-", i).c_str());
  }
  rmdir(folder_.c_str());
  lock_ = {};
  definitions_ = {};
}

void* BlackBox::Map(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (problems_ == nullptr) return nullptr;
  const GuardedFd file =
      CreatePrivate(absl::StrCat(folder_, "ring-", ring_files_));
  const int fd = file.Get();
  if (fd >= 0) ++ring_files_;
  // Space is taken now: a full disk would later be a SIGBUS in the host.
  const int error = fd < 0 || !WithinFileLimit(bytes)
                        ? errno
                        : posix_fallocate(fd, 0, static_cast<off_t>(bytes));
  void* memory = error != 0 ? MAP_FAILED
                            : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                   MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) {
    Fail(error != 0 ? error : errno);
    return nullptr;
  }
  // MAP_POPULATE would leave a shared page to fault at its first write.
  return std::memset(memory, 0, bytes);
}

void BlackBox::Define(const Definition& definition) {
  const std::lock_guard lock(mutex_);
  if (problems_ == nullptr) return;
  if (definitions_.Get() < 0) {
    definitions_ = GuardedFd::Open(folder_ + kDefinitionsFile, O_RDWR);
  }
  const std::string line = DefinitionLine(definition);
  if (Write(definitions_, definitions_size_, line)) {
    definitions_size_ += line.size();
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
  const std::lock_guard lock(mutex_);
  Replace(kStateFile, text + "]}\n");
  has_state_ = true;
}

void BlackBox::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint == Checkpoint::kFinal) return Remove();
  changed_ = true;  // For a fresh reading of the clocks.
  CompactDefinitions();
}

bool BlackBox::Write(const GuardedFd& file, uint64_t offset,
                     const std::string& text) {
  if (!WithinFileLimit(offset + text.size())) return Fail(errno);
  const ssize_t written =
      pwrite(file.Get(), text.data(), text.size(), static_cast<off_t>(offset));
  return written == static_cast<ssize_t>(text.size()) ||
         Fail(written < 0 ? errno : ENOSPC);
}

void BlackBox::Replace(const char* name, const std::string& text) {
  if (problems_ == nullptr) return;
  const std::string temporary = folder_ + kTemporaryFile;
  GuardedFd file = CreatePrivate(temporary);
  if (file.Get() < 0 ? !Fail(errno) : !Write(file, 0, text)) return;
  if (std::rename(temporary.c_str(), (folder_ + name).c_str()) != 0) {
    Fail(errno);
  } else if (absl::string_view(name) == kDefinitionsFile) {
    definitions_ = std::move(file);
    definitions_size_ = text.size();
  }
}

bool BlackBox::Fail(int error) {
  problems_->Report(absl::StrCat("cannot write the black box ", folder_, ": ",
                                 std::generic_category().message(error)));
  return false;
}

// A server with a session for each request would otherwise fill the folder.
void BlackBox::CompactDefinitions() {
  constexpr uint64_t kSlackBytes = 4 << 20;
  {
    const std::lock_guard lock(mutex_);
    if (definitions_size_ < compact_at_ + kSlackBytes) return;
  }
  const ColdSection section;
  const std::scoped_lock locks(ColdMutex(), mutex_);
  std::string text;
  for (const Definition& definition : Registry::Get().Alive()) {
    text += DefinitionLine(definition);
  }
  Replace(kDefinitionsFile, text);
  compact_at_ = 2 * text.size();
}

}  // namespace ringtrace::internal
