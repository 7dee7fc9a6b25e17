#include "tools/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/record/clock.h"
#include "tools/cli/commands.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

constexpr int64_t kProgressDelayNs = 300'000'000;
constexpr int64_t kProgressPeriodNs = 100'000'000;
constexpr size_t kProgressCells = 30;
constexpr char kEraseLine[] = "\r\x1b[K";

void PrintErr(const std::string& text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace

size_t TerminalWidth() {
  constexpr size_t kNarrowest = 40;
  size_t width = 0;
  if (winsize size = {};
      !absl::SimpleAtoi(absl::NullSafeStringView(std::getenv("COLUMNS")),
                        &width) &&
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
    width = size.ws_col;
  }
  return width == 0 ? SIZE_MAX : std::max(width, kNarrowest);
}

bool IsRichTerminal(int fd) {
  return isatty(fd) == 1 &&
         absl::NullSafeStringView(std::getenv("NO_COLOR")).empty() &&
         absl::NullSafeStringView(std::getenv("TERM")) != "dumb";
}

std::string Tinted(Tint tint, absl::string_view text) {
  if (tint == Tint::kPlain || !IsRichTerminal(STDOUT_FILENO)) {
    return std::string(text);
  }
  return absl::StrCat("\x1b[", static_cast<int>(tint), "m", text, "\x1b[0m");
}

std::string Heading(absl::string_view title) {
  std::string lines = Wrapped(title, TerminalWidth(), 0);
  lines.pop_back();
  return Tinted(Tint::kBold, lines) + "\n";
}

std::string TitledTable(absl::string_view title, const Table& table,
                        Tint tint) {
  if (table.empty()) return "";
  const std::vector<std::string> lines = TableTextLines(table, TerminalWidth());
  std::string out = Heading(title);
  for (size_t i = 0; i < lines.size(); ++i) {
    absl::StrAppend(&out, Tinted(i == 0 ? Tint::kPlain : tint, lines[i]), "\n");
  }
  return out + "\n";
}

std::string KeyOfWords(absl::string_view words) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(words, {{" ", "_"}}));
}

std::string TextsJson(const std::vector<std::string>& texts) {
  const auto quote = [](std::string* out, const std::string& text) {
    *out += JsonString(ValidUtf8(text));
  };
  return absl::StrCat("[", absl::StrJoin(texts, ", ", quote), "]");
}

void Tell(absl::string_view message) {
  PrintErr(absl::StrCat("ringtrace: ", TerminalText(message), "\n"));
}

int FailCommand(const std::string& message) {
  Tell(message);
  return kExitError;
}

bool PrintOut(absl::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
      std::fflush(stdout) == 0) {
    return true;
  }
  Tell(absl::StrCat("cannot write to standard output: ", std::strerror(errno)));
  return false;
}

ProgressBar::ProgressBar(absl::string_view label)
    : label_(Shorten(TerminalText(label), 30)),
      enabled_(IsRichTerminal(STDERR_FILENO)),
      due_ns_(MonotonicNs() + kProgressDelayNs) {}

void ProgressBar::Show(uint64_t done, uint64_t total) {
  if (!enabled_ || MonotonicNs() < due_ns_) return;
  due_ns_ = MonotonicNs() + kProgressPeriodNs;
  drawn_ = true;
  std::string line = absl::StrCat(kEraseLine, label_, " ");
  if (total == 0) {
    absl::StrAppend(&line, done >> 20, " MB");
  } else {
    const auto percent =
        static_cast<size_t>(std::min(done, total) * 100 / total);
    const size_t full = percent * kProgressCells / 100;
    absl::StrAppend(&line, "[", std::string(full, '#'),
                    std::string(kProgressCells - full, '-'), "] ", percent,
                    "%");
  }
  PrintErr(line);
}

void ProgressBar::Finish() {
  if (drawn_) PrintErr(kEraseLine);
  enabled_ = drawn_ = false;
}

}  // namespace ringtrace::internal
