// What the commands show: tables, colour, messages and the progress bar.

#ifndef RINGTRACE_TOOLS_CLI_TERMINAL_H_
#define RINGTRACE_TOOLS_CLI_TERMINAL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "writers/text/escape.h"
#include "writers/text/table.h"

namespace ringtrace::internal {

// Whether `fd` is a terminal that may get colour and cursor movements.
bool IsRichTerminal(int fd);

// COLUMNS, or the width of the terminal on stdout. SIZE_MAX if there is none.
size_t TerminalWidth();

// ANSI's codes.
enum class Tint : uint8_t { kPlain = 0, kBold = 1, kRed = 31, kGreen = 32 };

// For stdout; unchanged unless that is a rich terminal.
std::string Tinted(Tint tint, absl::string_view text);

// In bold, and with its newline.
std::string Heading(absl::string_view title);

// The title, the table with its rows in `tint`, and a blank line. Nothing if
// there is no row.
std::string TitledTable(absl::string_view title, const Table& table,
                        Tint tint = Tint::kPlain);

// "LITTLE core" as "little_core", for a value that scripts compare.
std::string KeyOfWords(absl::string_view words);

// A JSON array of strings.
std::string TextsJson(const std::vector<std::string>& texts);

// Writes "ringtrace: <message>" to stderr, as one line.
void Tell(absl::string_view message);

// Writes to stdout and flushes. Says why if it fails.
[[nodiscard]] bool PrintOut(absl::string_view text);

// A line on stderr, if that is a rich terminal and the work takes a while.
class ProgressBar {
 public:
  explicit ProgressBar(absl::string_view label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Finish(); }

  // Of bytes. `total` is 0 if unknown.
  void Show(uint64_t done, uint64_t total);
  // Erases it for good.
  void Finish();

 private:
  std::string label_;
  bool enabled_;
  bool drawn_ = false;
  int64_t due_ns_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_TERMINAL_H_
