#include "tools/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/model/catalog.h"
#include "core/record/clock.h"
#include "tools/cli/commands.h"
#include "writers/text/escape.h"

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

std::string TerminalText(absl::string_view text) {
  const auto printable = [](char c) {
    return absl::ascii_isprint(static_cast<unsigned char>(c));
  };
  const std::string valid = ValidUtf8(text);
  std::string out;
  for (auto at = valid.begin(); at != valid.end();) {
    const auto other = std::find_if_not(at, valid.end(), printable);
    out.append(at, other);
    at = std::find_if(other, valid.end(), printable);
    // Markdown's own syntax is all printable ASCII, so this only spells out.
    out += MarkdownText(std::string(other, at));
  }
  return out;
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
