// ringtrace record

#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tools/cli/attachment.h"
#include "tools/cli/commands.h"
#include "tools/cli/conversion.h"
#include "tools/cli/inputs.h"
#include "tools/cli/program.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {
namespace {

// By path: what changes when a file is written.
using FileVersions = std::map<std::string, std::tuple<ino_t, time_t, int64_t>>;

FileVersions VersionsUnder(const std::string& prefix) {
  const std::string pattern = absl::StrReplaceAll(prefix, {{"\\", "\\\\"},
                                                           {"*", "\\*"},
                                                           {"?", "\\?"},
                                                           {"[", "\\["},
                                                           {"%%", "%"},
                                                           {"%p", "[0-9]*"}});
  FileVersions versions;
  glob_t found = {};
  if (glob((pattern + ".*").c_str(), 0, nullptr, &found) != 0) return versions;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    const std::string path = found.gl_pathv[i];
    struct stat info = {};
    // As in `ringtrace record -o run -- ./app >run.log`.
    const bool is_log =
        IsSameFile(path, "/dev/stdout") || IsSameFile(path, "/dev/stderr");
    if (!is_log && stat(path.c_str(), &info) == 0) {
      versions[path] = {info.st_ino, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    }
  }
  globfree(&found);
  return versions;
}

// The Markdown's first screen, which the program has already computed. Empty
// for the format "one", whose file has only the tables of single runs.
std::string OverviewIn(const std::string& path) {
  std::string text(size_t{64} * 1024, '\0');
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return "";
  text.resize(std::fread(text.data(), 1, text.size(), file));
  static_cast<void>(std::fclose(file));
  std::string out;
  if (absl::StartsWith(text, "# Session: ")) return out;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (line == "# Details") break;
    absl::StrAppend(&out, TerminalText(line), "\n");
  }
  return out;
}

// A program that was killed has reports from some seconds before, at best.
void PrintSummaryOf(const std::vector<std::string>& written, bool killed) {
  const auto ending_in = [&written](absl::string_view ending) {
    std::vector<std::string> paths;
    for (const std::string& path : written) {
      struct stat info = {};
      if (absl::EndsWith(path, ending) && stat(path.c_str(), &info) == 0 &&
          S_ISREG(info.st_mode)) {
        paths.push_back(path);
      }
    }
    return paths;
  };
  ReportFlags report;
  report.top = 10;
  report.files = ending_in(".rtrace");
  if (report.files.empty()) report.files = ending_in(".chrome.json");
  const std::vector<std::string> tables = ending_in(".table.md");
  // Only a trace can be merged with those of other processes.
  if (report.files.empty() || (tables.size() == 1 && !killed)) {
    bool printed = false;
    for (const std::string& path : tables) {
      const std::string overview = OverviewIn(path);
      if (overview.empty()) continue;
      static_cast<void>(PrintOut("\n" + overview));
      printed = true;
    }
    if (printed) return;
  }
  if (!report.files.empty()) ReportCommand(report);
}

// So that a shell sees what it would have seen without us.
int EndAs(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(raise(signal));
  return 128 + signal;
}

}  // namespace

int RecordCommand(const RecordFlags& flags) {
  OutputFlags output = flags.output;
  if (output.prefix.empty()) {
    output.prefix =
        std::string(absl::NullSafeStringView(std::getenv("RINGTRACE_OUTPUT")));
  }
  if (output.prefix.empty()) output.prefix = "trace";
  Config config;
  if (!ApplyOutputFlags(output, config)) return kExitError;
  output.prefix = config.output;
  const std::string folder = absl::StrReplaceAll(
      output.prefix.substr(0, output.prefix.rfind('/') + 1), {{"%%", "%"}});
  if (!absl::StrContains(folder, "%p") &&
      access((folder + ".").c_str(), W_OK) != 0) {
    return FailCommand(absl::StrCat("cannot write ", output.prefix,
                                    ".*: ", std::strerror(errno)));
  }

  // Absolute, since the program may change its directory before it records.
  std::string prefix = output.prefix;
  if (char here[PATH_MAX];
      prefix[0] != '/' && getcwd(here, sizeof(here)) != nullptr) {
    prefix =
        absl::StrCat(absl::StrReplaceAll(here, {{"%", "%%"}}), "/", prefix);
  }
  setenv("RINGTRACE_OUTPUT", prefix.c_str(), 1);
  if (!output.formats.empty()) {
    setenv("RINGTRACE_FORMATS", output.formats.c_str(), 1);
  }
  if (!output.warmup_by.empty())
    setenv("RINGTRACE_WARMUP_BY", output.warmup_by.c_str(), 1);
  if (output.warmup) {
    setenv("RINGTRACE_WARMUP", absl::StrCat(*output.warmup).c_str(), 1);
  }

  if (!output.deadlines.empty())
    setenv("RINGTRACE_DEADLINES", config.deadlines.c_str(), 1);
  if (!flags.detail.empty())
    setenv("RINGTRACE_DETAIL", flags.detail.c_str(), 1);

  FileVersions before = VersionsUnder(output.prefix);
  std::optional<Attachment> attachment(std::in_place);
  const bool attached = !flags.no_attach && attachment->Preload();
  const std::optional<int> status = RunPassingSignals(flags.program);
  if (!status) return kExitError;
  const std::vector<std::string> notes = attachment->Notes();
  attachment.reset();  // A signal may end us before any destructor runs.
  std::vector<std::string> written;
  for (const auto& [path, version] : VersionsUnder(output.prefix)) {
    if (before[path] != version) written.push_back(path);
  }

  // Standard output is the program's alone, and its status is ours.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const std::string& name = flags.program[0];
  if (WIFSIGNALED(*status)) {
    Tell(absl::StrCat(name, " was ended by signal ", WTERMSIG(*status), " (",
                      strsignal(WTERMSIG(*status)), ")"));
  }
  if (!written.empty()) PrintSummaryOf(written, WIFSIGNALED(*status));
  for (const std::string& note : notes) Tell(note);
  if (written.empty()) {
    TellOfNoOutput(name, output.prefix, attached && notes.empty());
  } else {
    Tell(absl::StrCat("wrote ", absl::StrJoin(written, ", ")));
  }
  return EndAs(*status);
}

}  // namespace ringtrace::internal
