// A timeline on disk, cut into parts that a viewer can open: P.chrome.json,
// P.part2.chrome.json and so on.

#ifndef RINGTRACE_WRITERS_TIMELINE_PARTED_FILE_H_
#define RINGTRACE_WRITERS_TIMELINE_PARTED_FILE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "writers/file/output_set.h"
#include "writers/writer.h"

namespace ringtrace::internal {

// After a failure, which it reports, it takes no more. A stream has one part.
class PartedFile {
 public:
  // `first` is the prefix plus `suffix`. It stays open, so its lock covers all.
  PartedFile(const WriterContext& context, OutputFile& first,
             absl::string_view suffix);

  bool failed() const { return failed_; }
  // A write has taken long lately.
  bool slow() const { return slow_writes_ > 0; }
  bool backed_up() const { return current_->backed_up(); }
  int64_t part() const { return part_; }  // From 1.
  int64_t deleted_parts() const { return deleted_; }

  // Whether, with `pending` more bytes, the next event belongs in a new part.
  bool Full(size_t pending) const { return current_->size() + pending > room_; }

  // As OutputFile::Append.
  void Append(std::string& data, absl::string_view trailer);
  // Adds `data` and the `trailer` for good, which a stream gets too.
  void Finish(std::string& data, absl::string_view trailer);
  // Opens the next part and, only if that works, finishes this one. Deletes the
  // oldest but the first if there are too many.
  void NextPart(std::string& data, absl::string_view trailer);

 private:
  // For the event that comes after Full was false, and the trailer.
  static constexpr uint64_t kMargin = uint64_t{64} * 1024;

  std::string PathOf(int64_t part) const;
  void RemoveStaleParts() const;
  void Check(const OutputFile& file, const absl::Status& status);

  Problems& problems_;
  std::string prefix_;
  std::string suffix_;
  uint64_t room_;
  int64_t max_parts_;
  OutputFile* current_;
  std::optional<OutputFile> later_;
  int64_t part_ = 1;
  int64_t deleted_ = 0;
  int slow_writes_ = 0;  // Counts down with each quick one.
  bool begun_ = false;
  bool failed_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_PARTED_FILE_H_
