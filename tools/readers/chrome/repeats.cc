#include "tools/readers/chrome/repeats.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace ringtrace::internal {
namespace {

// With these, the patterns stay under 100 MB.
constexpr size_t kMaxPatternBytes = 512;
constexpr size_t kMaxPatterns = 65536;

constexpr absl::string_view kTimeKey = "\"ts\":";

// Takes a plain decimal, and gives it in units of 10^-`scale`, rounded as
// ParseDecimal does. Two such numbers add up to less than kLastNs.
bool ConsumeScaled(absl::string_view& text, int scale, int64_t& value) {
  constexpr size_t kMostDigits = 15;
  const auto digit_at = [text](size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  size_t at = 0;
  for (value = 0; digit_at(at) && at < kMostDigits; ++at) {
    value = 10 * value + (text[at] - '0');
  }
  if (at == 0 || digit_at(at)) return false;
  if (scale > 0 && digit_at(at + 1) && text[at] == '.') ++at;
  for (int i = 0; i < scale; ++i) {
    value = 10 * value + (digit_at(at) ? text[at++] - '0' : 0);
  }
  if (digit_at(at) && text[at] >= '5') ++value;
  while (digit_at(at)) ++at;
  text.remove_prefix(at);
  return true;
}

}  // namespace

size_t RepeatedEvents::Pattern::Match(absl::string_view text,
                                      ChromeEvent& found) const {
  absl::string_view rest = text;
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
  int64_t run = 0;
  if (!absl::ConsumePrefix(&rest, pieces[0]) ||
      !ConsumeScaled(rest, 3, begin_ns) ||
      !absl::ConsumePrefix(&rest, pieces[1]) ||
      !ConsumeScaled(rest, 3, duration_ns) ||
      !absl::ConsumePrefix(&rest, pieces[2]) ||
      (!pieces[3].empty() && (!ConsumeScaled(rest, 0, run) ||
                              !absl::ConsumePrefix(&rest, pieces[3])))) {
    return 0;
  }
  found = event;
  found.begin_ns = begin_ns;
  found.end_ns = begin_ns + duration_ns;
  if (!pieces[3].empty()) found.number = static_cast<uint64_t>(run);
  return text.size() - rest.size();
}

void RepeatedEvents::Learn(absl::string_view json, const Numbers& numbers,
                           const ChromeEvent& event) {
  json = absl::StripTrailingAsciiWhitespace(json);
  if (json.size() > kMaxPatternBytes || patterns_.size() == kMaxPatterns)
    return;
  Pattern made = {{}, event};
  size_t count = 0;
  for (const absl::string_view number : numbers) {
    if (number.empty()) break;
    const std::less<> before;
    if (before(number.data(), json.data()) ||
        !before(number.data(), json.data() + json.size())) {
      return;
    }
    const auto at = static_cast<size_t>(number.data() - json.data());
    made.pieces[count++] = std::string(json.substr(0, at));
    json.remove_prefix(at + number.size());
  }
  if (count < 2) return;
  made.pieces[count] = std::string(json);
  Pattern& kept = patterns_[made.pieces[0]];
  kept = std::move(made);
  Follow(kept);
}

size_t RepeatedEvents::Match(absl::string_view text, ChromeEvent& event) {
  if (last_ == nullptr) return 0;
  Pattern* pattern = last_->next;
  size_t size = pattern != nullptr ? pattern->Match(text, event) : 0;
  if (size == 0) {
    const size_t at = text.substr(0, kMaxPatternBytes).find(kTimeKey);
    if (at == text.npos) return 0;
    const auto found = patterns_.find(text.substr(0, at + kTimeKey.size()));
    if (found == patterns_.end()) return 0;
    pattern = &found->second;
    size = pattern->Match(text, event);
  }
  if (size > 0) Follow(*pattern);
  return size;
}

void RepeatedEvents::Follow(Pattern& pattern) {
  if (last_ != nullptr) last_->next = &pattern;
  last_ = &pattern;
}

}  // namespace ringtrace::internal
