// How often the gate errs, on traces of identical processes in the order in
// which they ran. Each stretch of them is split into two alternating sides.
// Then each op with 2% of its run is in turn made 10% slower on the new side.
//
//   bench_diff_accuracy PROCESSES_A_SIDE FILE...

#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "tools/cli/diff/judge.h"
#include "tools/readers/reader.h"

namespace ringtrace::internal {
namespace {

using Processes = Sides<std::vector<ProcessSamples>>;

void Scale(const Matched& op, float factor) {
  for (const Sampled* process : op.sides[1]) {
    for (Sampled::Point& point : const_cast<Sampled*>(process)->points) {
      point.own_ns *= factor;
      point.wall_ns *= factor;
    }
  }
}

struct Tally {
  void Try(Processes& processes, bool slow_ops) {
    const Judgement identical = Judge(processes, {});
    ++verdicts[identical.verdict];
    if (!slow_ops) return;
    for (const Matched& op : MatchAcross(processes)) {
      const Sampled* what = &op.latest();
      const auto change_in = [what](const Judgement& judgement) {
        return absl::c_find_if(judgement.changes,
                               [what](auto& c) { return c.what == what; });
      };
      if (what->op == nullptr ||
          change_in(identical) == identical.changes.end() ||
          change_in(identical)->share < 0.02) {
        continue;
      }
      Scale(op, 1.1F);
      const Judgement slowed = Judge(processes, {});
      ++slowdowns[change_in(slowed)->verdict == Verdict::kSlower
                      ? Verdict::kSlower
                  : slowed.verdict == Verdict::kSame ? Verdict::kSame
                                                     : Verdict::kCouldNotTell];
      Scale(op, 1 / 1.1F);
    }
  }

  std::map<Verdict, int> verdicts;
  std::map<Verdict, int> slowdowns;
};

int Measure(size_t each, const std::vector<std::string>& paths) {
  std::deque<Trace> traces;
  std::vector<ProcessSamples> all;
  for (const std::string& path : paths) {
    Sampler sampler;
    std::vector<std::string> notes;
    const absl::Status status =
        ReadTrace(path, {}, traces.emplace_back(), sampler, notes);
    if (!status.ok()) {
      std::fprintf(stderr, "%s\n", status.ToString().c_str());
      return 2;
    }
    all.push_back(sampler.Samples());
  }
  Tally tally;
  for (size_t first = 0; first + 2 * each <= all.size(); ++first) {
    Processes processes;
    // In the order A B B A, as `compare` runs them.
    for (size_t i = 0; i < 2 * each; ++i)
      processes[(i + 1) / 2 % 2].push_back(all[first + i]);
    tally.Try(processes, first % (2 * each) == 0);
  }
  for (auto [title, counts] :
       {std::pair("identical", tally.verdicts),
        std::pair("an op 10% slower", tally.slowdowns)}) {
    std::printf("%s: %d failed, %d could not tell, %d passed\n", title,
                counts[Verdict::kSlower], counts[Verdict::kCouldNotTell],
                counts[Verdict::kSame]);
  }
  return 0;
}

}  // namespace
}  // namespace ringtrace::internal

int main(int argc, char** argv) {
  const size_t each = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0;
  if (each == 0 || static_cast<size_t>(argc) < 2 + 2 * each) {
    std::fputs("usage: bench_diff_accuracy PROCESSES_A_SIDE FILE...\n", stderr);
    return 2;
  }
  return ringtrace::internal::Measure(each, {argv + 2, argv + argc});
}
