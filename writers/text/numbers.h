// Numbers as text, the same in every locale.

#ifndef RINGTRACE_WRITERS_TEXT_NUMBERS_H_
#define RINGTRACE_WRITERS_TEXT_NUMBERS_H_

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <variant>

namespace ringtrace::internal {

// The most that a Put function writes.
inline constexpr size_t kMaxNumberSize = 32;

// The Put functions write at `out`, and return the end of what they wrote.
inline char* PutInteger(char* out, uint64_t value) {
  return std::to_chars(out, out + 20, value).ptr;
}

// `value` is below 1000.
inline char* PutThreeDigits(char* out, uint32_t value) {
  *out++ = static_cast<char>('0' + value / 100);
  *out++ = static_cast<char>('0' + value / 10 % 10);
  *out++ = static_cast<char>('0' + value % 10);
  return out;
}

// Nanoseconds as microseconds with three decimals. Negative ones count as 0.
inline char* PutMicros(char* out, int64_t ns) {
  const uint64_t value = ns < 0 ? 0 : static_cast<uint64_t>(ns);
  out = PutInteger(out, value / 1000);
  *out++ = '.';
  return PutThreeDigits(out, static_cast<uint32_t>(value % 1000));
}

// PutMicros for a series of times, whose milliseconds seldom change.
class MicrosSeries {
 public:
  char* Put(char* out, int64_t ns) {
    constexpr int64_t kMillisecond = 1'000'000;
    if (ns < kMillisecond) return PutMicros(out, ns);
    if (ns / kMillisecond != ms_) {
      ms_ = ns / kMillisecond;
      length_ = PutInteger(text_, static_cast<uint64_t>(ms_)) - text_;
    }
    std::memcpy(out, text_, sizeof(text_));
    const auto rest = static_cast<uint32_t>(ns % kMillisecond);
    out = PutThreeDigits(out + length_, rest / 1000);
    *out++ = '.';
    return PutThreeDigits(out, rest % 1000);
  }

 private:
  int64_t ms_ = 0;
  char text_[kMaxNumberSize] = {};
  ptrdiff_t length_ = 0;
};

// The time from `begin_ns` to `end_ns`, as PutMicros, with more decimals where
// the sum of begin and duration in doubles would otherwise miss the end. Chrome
// DevTools adds them so, and drops a span that seems to start before its
// neighbour ends or to end after its parent. It always rounds to the exact
// nanoseconds, so there is no remedy past about 50 days.
char* PutDuration(char* out, int64_t begin_ns, int64_t end_ns);

std::string ExactMicros(int64_t ns);

// Microseconds to four digits, for people: 0.052, 1.250, 12.50, 125.0, 12500.
std::string RoundedMicros(double ns);
inline std::string RoundedMicros(int64_t ns) {
  return RoundedMicros(static_cast<double>(ns));
}

// A time with the unit that suits it, to four digits at most: "33 ms", "2.305
// s".
std::string TimeWithUnit(int64_t ns);

// "12.5%", or "-" if there is none.
std::string PercentText(std::optional<double> percent);

// A rate to three digits or more, for people: 0.125, 12.5, 1250. "-" for none.
std::string RateText(std::optional<double> rate);

// Reads back as the same value. It is a JSON number unless it is "NaN",
// "Infinity" or "-Infinity".
std::string NumberText(std::variant<int64_t, double> value);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_NUMBERS_H_
