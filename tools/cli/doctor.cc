// ringtrace doctor

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/flush/watcher.h"
#include "core/record/clock.h"
#include "core/record/usage.h"
#include "core/system/board.h"
#include "core/system/process_usage.h"
#include "core/system/sysfs.h"
#include "ringtrace/ringtrace.h"
#include "tools/cli/advice.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "writers/config.h"

namespace ringtrace::internal {
namespace {

// Short, so that some batches run without being interrupted.
constexpr int kCallsPerBatch = 500;
constexpr int kDoctorBatches = 40;

// Nanoseconds for one call, in the quickest batch.
template <typename Batch>
double BestCost(Batch batch) {
  int64_t best = std::numeric_limits<int64_t>::max();
  for (int i = 0; i < kDoctorBatches; ++i) {
    const int64_t begin = MonotonicNs();
    batch();
    best = std::min(best, MonotonicNs() - begin);
  }
  return static_cast<double>(best) / kCallsPerBatch;
}

template <typename Call>
double BestCostOfEach(Call call) {
  return BestCost([&call] {
    for (int i = 0; i < kCallsPerBatch; ++i) call();
  });
}

// The least step that was seen between two reads.
double ResolutionNs(const Clock& clock) {
  constexpr int64_t kWatchNs = 10'000'000;
  const ClockPair first = clock.ReadPair();
  uint64_t least = std::numeric_limits<uint64_t>::max();
  ClockPair last = first;
  while (last.ns - first.ns < kWatchNs || last.ticks == first.ticks) {
    const uint64_t before = clock.ticks();
    uint64_t after = before;
    while (after == before) after = clock.ticks();
    least = std::min(least, after - before);
    last = clock.ReadPair();
  }
  return static_cast<double>(least) * static_cast<double>(last.ns - first.ns) /
         static_cast<double>(last.ticks - first.ticks);
}

// On the core that this thread is on. Nothing if the recording failed.
std::optional<CoreCosts> MeasureCosts(const Clock& clock, Subgraph subgraph,
                                      Op op) {
  CoreCosts costs;
  costs.resolution_ns = ResolutionNs(clock);
  costs.clock_ns = BestCostOfEach(clock.ticks);
  costs.usage_ns = BestCostOfEach(ReadThreadUsage);
  costs.op_ns = BestCost([&] {
    RINGTRACE_RUN(run, subgraph);
    for (int i = 0; i < kCallsPerBatch; ++i) {
      RINGTRACE_OP(run, op);
    }
  });
  Flush();
  costs.step_ns = BestCost([&] {
    RINGTRACE_RUN(run, subgraph);
    for (int i = 0; i < kCallsPerBatch; ++i) RINGTRACE_STEP(run, op);
  });
  // A dropped span is cheaper than a recorded one.
  const Result result = Flush();
  if (!result.ok || result.dropped > 0) return std::nullopt;
  return costs;
}

// For one core of each type that this process may use.
std::optional<std::vector<CoreCosts>> MeasureCoreTypes(const Board& board,
                                                       const Clock& clock) {
  Options options;
  options.formats = "none";
  options.usage = "off";
  options.ring_kb = 4096;
  unsetenv("RINGTRACE_ONE_RUN_IN");
  unsetenv("RINGTRACE_BLACKBOX");
  if (!Start(options).ok) return std::nullopt;
  Session session("doctor");
  const Subgraph subgraph = session.AddSubgraph("main");
  const Op op = subgraph.AddOp("empty");

  std::vector<CoreCosts> all;
  bool ok = true;
  const auto measure = [&](const std::string& type) {
    const std::optional<CoreCosts> costs = MeasureCosts(clock, subgraph, op);
    ok = ok && costs.has_value();
    all.push_back(costs.value_or(CoreCosts()));
    all.back().type = type;
  };
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof(allowed), &allowed);
  for (const Core& core : board.cores()) {
    const bool known = std::any_of(
        all.begin(), all.end(),
        [&core](const CoreCosts& costs) { return costs.type == core.type; });
    if (known || CPU_ISSET(core.number, &allowed) == 0) continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core.number, &one);
    if (sched_setaffinity(0, sizeof(one), &one) == 0) measure(core.type);
  }
  if (all.empty()) measure("");
  if (!Stop().ok || !ok) return std::nullopt;
  return all;
}

// The flags of a Raspberry Pi's firmware. Nothing on other machines, which lack
// the program. Of these flags, sysfs safely gives only under-voltage.
std::optional<uint32_t> AskFirmwareFlags() {
  // The limit keeps firmware that does not answer from hanging the command.
  std::FILE* program =
      popen("timeout 2 vcgencmd get_throttled </dev/null 2>/dev/null", "re");
  if (program == nullptr) return std::nullopt;
  char line[64] = "";
  const bool answered = std::fgets(line, sizeof(line), program) != nullptr;
  pclose(program);
  constexpr absl::string_view kPrefix = "throttled=0x";
  if (!answered || !absl::StartsWith(line, kPrefix)) return std::nullopt;
  return static_cast<uint32_t>(
      std::strtoul(line + kPrefix.size(), nullptr, 16));
}

// Asks as a recording would, and returns the source that it would get.
std::string TryKernelRecords(const Config& config, Checkup& checkup) {
  RecordingSettings settings;
  settings.kernel_records = config.usage == "kernel"
                                ? KernelRecords::kAlways
                                : KernelRecords::kUnlessFiltered;
  Recording recording(settings);
  Watcher watcher(recording);
  checkup.why_not_kernel = watcher.Refusal();
  if (checkup.why_not_kernel.empty() && !watcher.Start()) {
    checkup.why_not_kernel = Watcher::kLateRefusal;
  }
  checkup.has_seccomp_filter =
      ThreadStatus().Number("Seccomp:").value_or(0) != 0;
  checkup.perf_event_paranoid =
      SysNumber("/proc/sys/kernel/perf_event_paranoid");
  if (!checkup.why_not_kernel.empty()) {
    return "sampled. There are no kernel records: " + checkup.why_not_kernel;
  }
  return config.usage == "sampled" || config.usage == "off"
             ? absl::StrCat(config.usage,
                            " by RINGTRACE_USAGE, though the kernel's records "
                            "are to be had")
             : "from the kernel's records, for every call";
}

Cell NanosCell(double ns) { return Cell::Digits(absl::StrFormat("%.1f", ns)); }

std::string CostsText(const std::vector<CoreCosts>& all) {
  Table table;
  for (const CoreCosts& costs : all) {
    table.AddRow()
        .Show("core type", Cell::TextIfAny(costs.type))
        .Show("clock resolution", NanosCell(costs.resolution_ns))
        .Show("clock read", NanosCell(costs.clock_ns))
        .Show("op", NanosCell(costs.op_ns))
        .Show("step", NanosCell(costs.step_ns))
        .Show("usage sample", NanosCell(costs.usage_ns));
  }
  return TitledTable("Costs in nanoseconds", table);
}

std::string BoardText(const Checkup& checkup) {
  Table cores;
  for (const CoreGroup& group : GroupCores(checkup.cores)) {
    const Core& core = group.first;
    cores.AddRow()
        .Show("cores", Cell::Text(group.numbers))
        .Show("type", Cell::TextIfAny(core.type))
        .Show("governor",
              Cell::Text(core.governor.empty() ? "unknown" : core.governor))
        .Show("max MHz", core.max_mhz > 0
                             ? Cell::Digits(absl::StrCat(core.max_mhz))
                             : Cell());
  }
  Table sensors;
  for (const Reading& reading : checkup.readings) {
    sensors.AddRow()
        .Show("sensor", Cell::Text(reading.name))
        .Show("now", Cell::Digits(absl::StrCat(reading.value)));
  }
  return TitledTable("Cores", cores) +
         (sensors.empty()
              ? "This machine shows no frequency or temperature.\n\n"
              : TitledTable("Sensors", sensors));
}

}  // namespace

int DoctorCommand() {
  Board board;
  Checkup checkup;
  checkup.cores = board.cores();
  // Before the measurement speeds the cores up.
  checkup.readings = board.Read();
  checkup.is_raspberry_pi = board.is_raspberry_pi();
  checkup.firmware_flags = AskFirmwareFlags();
  if (getloadavg(&checkup.load, 1) != 1) checkup.load = 0;

  Config config;
  Problems problems;
  ReadEnvironment({}, config, problems);
  if (!problems.Message().empty()) return kExitError;
  const Clock clock = config.clock == "os" ? OsClock() : BestClock();
  const auto costs = MeasureCoreTypes(board, clock);
  if (!costs) return FailCommand("the trial recording failed");
  checkup.costs = *costs;
  const std::string source = TryKernelRecords(config, checkup);

  std::string out =
      absl::StrCat(Tinted(Tint::kBold, "Clock"), "\n  ", clock.name,
                   clock.os_ns != nullptr ? ", the processor's counter"
                                          : ", CLOCK_MONOTONIC",
                   "\n\n", Tinted(Tint::kBold, "Page faults and switches"),
                   "\n  ", source, "\n\n", CostsText(checkup.costs),
                   BoardText(checkup), Tinted(Tint::kBold, "Advice"), "\n");
  const std::vector<std::string> advice = Advise(checkup);
  for (const std::string& line : advice) {
    absl::StrAppend(&out, "  - ", TerminalText(line), "\n");
  }
  if (advice.empty()) out += "  Nothing seen here would spoil a measurement.\n";
  return PrintOut(out) ? 0 : kExitError;
}

}  // namespace ringtrace::internal
