// Keeps a user's text as text in each format. Input must be valid UTF-8,
// except for TerminalText.

#ifndef RINGTRACE_WRITERS_TEXT_ESCAPE_H_
#define RINGTRACE_WRITERS_TEXT_ESCAPE_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// A JSON string, quotes included.
std::string JsonString(absl::string_view text);

// Renders as `text` in a table cell or heading of GitHub's Markdown, or within
// a line. Characters that would act on a terminal are spelled out, as \n, \x1b
// or \u202e. What needs no escape gets none, since people read the raw file.
std::string MarkdownText(absl::string_view text);

// Any bytes as valid UTF-8, with what would act on a terminal spelled out.
std::string TerminalText(absl::string_view text);

// About how many columns `text` takes in a terminal.
size_t DisplayWidth(absl::string_view text);

// `text`, with its middle replaced by "…" if it has over `limit` characters.
std::string Shorten(absl::string_view text, size_t limit);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_ESCAPE_H_
