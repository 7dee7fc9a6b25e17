// ringtrace compare

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "tools/cli/attachment.h"
#include "tools/cli/commands.h"
#include "tools/cli/diff/gate.h"
#include "tools/cli/program.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {
namespace {

// It looks at the results after this many rounds, and whenever they double.
constexpr uint64_t kFirstLook = 5;
constexpr uint64_t kLeastRounds = 2;

// A program may set its own formats. The oldest process comes first.
std::vector<std::string> TracesIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const char* ending : {".rtrace", ".chrome.json"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (absl::EndsWith(file.path().string(), ending))
        paths.push_back(file.path());
    }
    if (!paths.empty()) break;
  }
  std::sort(paths.begin(), paths.end(), [](auto& a, auto& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return paths;
}

void TellLastLines(const std::string& path) {
  std::deque<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
    if (lines.size() > 10) lines.pop_front();
  }
  for (const std::string& line : lines) Tell("| " + line);
}

// Says why if it returns false.
bool RecordOnce(const std::string& command, const Attachment& attachment,
                bool attached, size_t side, Gate& gate) {
  const std::string folder = attachment.folder() + "/traces";
  const std::string log = folder + "/log";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  setenv("RINGTRACE_OUTPUT",
         (absl::StrReplaceAll(folder, {{"%", "%%"}}) + "/%p").c_str(), 1);
  const std::optional<int> status = RunPassingSignals(
      {"/bin/sh", "-c", R"(exec /bin/sh -c "$0" </dev/null >"$1" 2>&1)",
       command, log});
  if (!status) return false;
  const std::string name = absl::StrCat("'", command, "'");
  const std::vector<std::string> notes = attachment.Notes();
  for (const std::string& note : notes) gate.Note(note);
  if (*status != 0) {
    TellLastLines(log);
    Tell(WIFEXITED(*status)
             ? absl::StrCat(name, " failed with status ", WEXITSTATUS(*status))
             : absl::StrCat(name, " was ended by signal ", WTERMSIG(*status)));
    return false;
  }
  const std::vector<std::string> traces = TracesIn(folder);
  if (!traces.empty()) return gate.Add(side, name, traces);
  TellOfNoOutput(name, "trace", attached && notes.empty());
  return false;
}

}  // namespace

int CompareCommand(const CompareFlags& flags) {
  absl::Duration budget;
  if (!absl::ParseDuration(absl::AsciiStrToLower(flags.budget), &budget) ||
      budget <= absl::ZeroDuration()) {
    return FailCommand(
        absl::StrCat("--budget is \"", flags.budget,
                     "\" but must be a time, such as 90s or 5m"));
  }
  if (flags.rounds < kLeastRounds)
    return FailCommand("--rounds must be 2 or more");
  Gate gate(flags);
  if (!gate.ReadFlags()) return kExitError;
  Attachment attachment;
  if (attachment.folder().empty())
    return FailCommand("cannot make a temporary folder; set TMPDIR");
  const bool attached = !flags.no_attach && attachment.Preload();
  setenv("RINGTRACE_FORMATS", "capture", 1);
  if (!flags.detail.empty())
    setenv("RINGTRACE_DETAIL", flags.detail.c_str(), 1);

  const auto began = std::chrono::steady_clock::now();
  ProgressBar bar("rounds");
  uint64_t next_look = kFirstLook;
  // Each look is another chance of a false alarm, so they share it.
  double unspent = 1;
  for (uint64_t round = 1;; ++round) {
    // A B, then B A, so that a steady drift of the machine cancels.
    for (const uint64_t side : {1 - round % 2, round % 2}) {
      if (!RecordOnce(side == 0 ? flags.base : flags.changed, attachment,
                      attached, static_cast<size_t>(side), gate)) {
        return kExitError;
      }
    }
    bar.Show(round, flags.rounds);
    const absl::Duration spent =
        absl::FromChrono(std::chrono::steady_clock::now() - began);
    const bool is_last =
        round == flags.rounds ||
        (round >= kLeastRounds && spent + spent / round > budget);
    if (!is_last && round < next_look) continue;
    next_look *= 2;
    const std::optional<Judgement> judgement =
        gate.Decide(is_last ? unspent : unspent /= 2);
    if (!judgement) return kExitError;
    const bool unsure = judgement->verdict == Verdict::kCouldNotTell;
    if (unsure && !is_last) continue;
    bar.Finish();
    if (unsure) {
      gate.Note(round == flags.rounds
                    ? absl::StrCat("--rounds ", round, " is used up")
                    : absl::StrCat("--budget ", flags.budget, " is used up"));
    }
    return gate.Finish(*judgement, /*strict=*/true);
  }
}

}  // namespace ringtrace::internal
