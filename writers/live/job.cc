#include "writers/live/job.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <exception>
#include <utility>

#include "absl/numeric/bits.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/record/threads.h"
#include "core/system/process_usage.h"

namespace ringtrace::internal {
namespace {

constexpr char kHeldUp[] = "gave up waiting: a listener has not returned";

RecordingSettings SettingsOf(const Config& config) {
  constexpr uint64_t kLeastSlots = 256;
  RecordingSettings settings;
  settings.clock = BestClock();
  if (config.clock == "os" && settings.clock.os_ns != nullptr) {
    settings.clock = OsClock();
  }
  settings.usage = config.usage == "edge"  ? UsageMode::kEdge
                   : config.usage == "off" ? UsageMode::kOff
                                           : UsageMode::kAuto;
  if (settings.usage != UsageMode::kOff) {
    settings.kernel_records = config.usage == "sampled" ? KernelRecords::kNever
                              : config.usage == "kernel"
                                  ? KernelRecords::kAlways
                                  : KernelRecords::kUnlessFiltered;
    settings.inherited_rss_kb = InheritedRssKb();
    settings.cpu_step_us = CpuStepUs();
  }
  settings.flusher_cores = config.flusher_cores;
  settings.block = config.overflow == "block";
  settings.one_run_in = static_cast<uint32_t>(config.one_run_in);
  const auto slots =
      static_cast<uint64_t>(config.ring_kb) * 1024 / sizeof(Record);
  settings.ring_slots =
      static_cast<uint32_t>(absl::bit_ceil(std::max(slots, kLeastSlots)));
  return settings;
}

// The folder of a `ringtrace record` that has given `output` to all the
// processes of its program, or null.
const char* RecordFolderFor(const std::string& output) {
  const char* const given = secure_getenv("RINGTRACE_OUTPUT");
  return given != nullptr && output == given ? RecordFolder() : nullptr;
}

// True for the first process that asks, whenever it does.
bool OwnsOutput(const char* record_folder) {
  const std::string link = absl::StrCat(record_folder, "/owner");
  const std::string own = absl::StrCat(getpid());
  if (symlink(own.c_str(), link.c_str()) == 0) return true;
  char owner[32] = "";
  return readlink(link.c_str(), owner, sizeof(owner) - 1) > 0 && owner == own;
}

}  // namespace

const char* RecordFolder() { return secure_getenv("RINGTRACE_RECORD_FOLDER"); }

void Job::Launch(void (*adjust)(RecordingSettings&)) {
  constexpr int64_t kNsPerSecond = 1'000'000'000;
  try {
    config.may_shed = config.overflow != "block";
    if (const char* folder = RecordFolderFor(config.output);
        folder != nullptr && !has_pid_in_path() && !OwnsOutput(folder)) {
      config.output += ".%p";
    }
    std::string path = absl::StrReplaceAll(
        config.output, {{"%p", absl::StrCat(getpid())}, {"%%", "%"}});
    if (absl::EndsWith(path, "/")) path += "trace";
    if (!has_pid_in_path() && !path.empty()) ShareNoteWithChildren();
    pipeline_.emplace(config, Absolute(path), problems);
    if (!pipeline_->empty()) {
      RecordingSettings settings = SettingsOf(config);
      if (adjust != nullptr) adjust(settings);
      if (!config.blackbox.empty()) {
        settings.store = black_box_ =
            BlackBox::Make(Absolute(config.blackbox), problems);
      }
      if (black_box_ != nullptr) pipeline_->Add(black_box_.get());
      flusher_.emplace(settings, config.refresh_s * kNsPerSecond, *pipeline_,
                       problems);
      if (flusher_->Start()) {
        if (black_box_ != nullptr) black_box_->AwaitFirstState();
        return;
      }
    }
  } catch (const std::exception& error) {
    problems.ReportFailure(error);
  }
  flusher_.reset();
  pipeline_.reset();
  if (black_box_ != nullptr) black_box_->Remove();
  Deactivate();
}

bool Job::has_pid_in_path() const {
  const std::string& path = config.output;
  for (size_t i = 0; i + 1 < path.size(); ++i) {
    if (path[i] == '%' && path[++i] == 'p') return true;
  }
  return false;
}

void Job::ShareNoteWithChildren() {
  void* const page =
      mmap(nullptr, sizeof(std::atomic<bool>), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page != MAP_FAILED)
    told_children_.reset(new (page) std::atomic<bool>(false));
}

void Job::Unmap::operator()(void* page) const {
  munmap(page, sizeof(std::atomic<bool>));
}

std::unique_ptr<Job> Job::CopyForChild() const {
  auto copy = std::make_unique<Job>();
  copy->config = config;
  copy->directory_ = directory_;
  if (has_pid_in_path() || RecordFolderFor(config.output) != nullptr)
    return copy;
  if (told_children_ != nullptr && !told_children_->exchange(true)) {
    Say(absl::StrCat(
        "a forked process is recording events that go to no file; put %p in "
        "the output path, as in ",
        config.output, absl::EndsWith(config.output, "/") ? "" : "-",
        "%p, to give each process its own"));
  }
  if (config.blackbox.empty()) return nullptr;
  copy->config.output.clear();
  copy->config.formats = {"none"};
  return copy;
}

Outcome Job::Call(bool needs_outputs,
                  std::function<std::string(Pipeline&)> task) {
  if (!running()) return outcome();
  const auto message = std::make_shared<std::optional<std::string>>();
  const bool done =
      flusher_->Call([this, needs_outputs, message, task = std::move(task)] {
        problems.ForgetMentions();
        const std::string refusal = task(*pipeline_);
        *message = refusal.empty() ? problems.Message(needs_outputs) : refusal;
      });
  Outcome result = outcome();
  if (!done || message->has_value()) {
    result.message = done ? **message : kHeldUp;
  } else if (result.message.empty()) {
    result.message = "the recording has ended";
  }
  return result;
}

Outcome Job::Stop() {
  if (running() && !flusher_->Stop()) {
    Say(kHeldUp);
    return {kHeldUp, outcome().dropped};
  }
  flusher_.reset();
  if (black_box_ != nullptr) black_box_->Remove();
  return outcome();
}

Outcome Job::outcome() const {
  return {problems.Message(), pipeline_ ? pipeline_->dropped() : 0};
}

// The host may change its directory.
std::string Job::Absolute(const std::string& path) {
  if (path.empty() || path.front() == '/') return path;
  char here[PATH_MAX];
  if (directory_.empty() && getcwd(here, sizeof(here)) != nullptr) {
    directory_ = absl::StrCat(absl::StripSuffix(here, "/"), "/");
  }
  return directory_ + path;
}

}  // namespace ringtrace::internal
