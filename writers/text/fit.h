// Making text fit a width, in the columns of a terminal.

#ifndef RINGTRACE_WRITERS_TEXT_FIT_H_
#define RINGTRACE_WRITERS_TEXT_FIT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// Shortens each text to `limit`, with "…" for what is left out. It keeps the
// words that the fewest others have, then those with a number, then the first,
// or of a path the last.
std::vector<std::string> ShortenApart(std::vector<std::string> texts,
                                      size_t limit);

// Breaks a line at spaces. The lines after the first begin with `indent`
// spaces, and each ends in a newline.
std::string Wrapped(absl::string_view line, size_t width, size_t indent);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_FIT_H_
