#include "writers/live/job.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <exception>
#include <utility>

#include "absl/numeric/bits.h"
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
  settings.block = config.overflow == "block";
  settings.one_run_in = static_cast<uint32_t>(config.one_run_in);
  const auto slots =
      static_cast<uint64_t>(config.ring_kb) * 1024 / sizeof(Record);
  settings.ring_slots =
      static_cast<uint32_t>(absl::bit_ceil(std::max(slots, kLeastSlots)));
  return settings;
}

}  // namespace

void Job::Launch(void (*adjust)(RecordingSettings&)) {
  constexpr int64_t kNsPerSecond = 1'000'000'000;
  try {
    const std::string path = absl::StrReplaceAll(
        config.output, {{"%p", absl::StrCat(getpid())}, {"%%", "%"}});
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

std::unique_ptr<Job> Job::CopyForChild() const {
  auto copy = std::make_unique<Job>();
  copy->config = config;
  copy->directory_ = directory_;
  return copy;
}

Outcome Job::Call(std::function<std::string(Pipeline&)> task) {
  if (!running()) return outcome();
  const auto failure = std::make_shared<std::string>("the recording has ended");
  const bool done = flusher_->Call(
      [this, failure, task = std::move(task)] { *failure = task(*pipeline_); });
  Outcome result = outcome();
  if (!done || result.message.empty())
    result.message = done ? *failure : kHeldUp;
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
