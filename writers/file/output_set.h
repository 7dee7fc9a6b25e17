// The files of one prefix, which are claimed all together or not at all.

#ifndef RINGTRACE_WRITERS_FILE_OUTPUT_SET_H_
#define RINGTRACE_WRITERS_FILE_OUTPUT_SET_H_

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/system/problems.h"
#include "writers/file/output_file.h"

namespace ringtrace::internal {

class OutputSet {
 public:
  explicit OutputSet(std::string prefix) : prefix_(std::move(prefix)) {}

  const std::string& prefix() const { return prefix_; }

  // Opens the prefix plus `suffix` and leaves its content alone. Null if that
  // fails. The file lives as long as the set.
  OutputFile* Open(absl::string_view suffix);

  // Reports the failures of Open and empties the files. If another process is
  // writing one of them, leaves all as they were and returns false.
  bool Claim(Problems& problems);

 private:
  std::string prefix_;
  std::deque<OutputFile> files_;
  std::vector<std::pair<std::string, absl::Status>> failures_;
  bool contested_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_FILE_OUTPUT_SET_H_
