// Options as the name and value pairs of ringtrace_start. Passing text keeps
// the binary interface fixed as options are added, and leaves one parser for
// code and environment.

#ifndef RINGTRACE_INTERNAL_OPTION_LIST_H_
#define RINGTRACE_INTERNAL_OPTION_LIST_H_

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "ringtrace/c.h"

namespace ringtrace::internal {

using TextOption = std::string;
using ListOption = std::string;
using NumberOption = std::optional<int64_t>;

class OptionList {
 public:
  // `value` must outlive the list.
  void Add(const char* name, const std::string& value) {
    if (!value.empty()) options_[size_++] = {name, value.c_str()};
  }
  void Add(const char* name, const std::optional<int64_t>& value) {
    if (!value.has_value()) return;
    char* digits = digits_[size_];
    *std::to_chars(digits, digits + kMaxDigits, *value).ptr = '\0';
    options_[size_++] = {name, digits};
  }

  const ringtrace_option* data() const { return options_; }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kMaxOptions = 64;
  static constexpr size_t kMaxDigits = 20;

  ringtrace_option options_[kMaxOptions] = {};
  char digits_[kMaxOptions][kMaxDigits + 1] = {};
  size_t size_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_OPTION_LIST_H_
