#include "writers/timeline/parted_file.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace ringtrace::internal {

PartedFile::PartedFile(const WriterContext& context, OutputFile& first,
                       absl::string_view suffix)
    : problems_(context.problems),
      prefix_(context.files.prefix()),
      suffix_(suffix),
      room_(first.is_stream()
                ? std::numeric_limits<uint64_t>::max()
                : (static_cast<uint64_t>(context.config.part_mb) << 20) -
                      kMargin),
      max_parts_(context.config.max_parts),
      current_(&first) {
  if (context.config.may_shed) first.StopWaiting();
}

std::string PartedFile::PathOf(int64_t part) const {
  return absl::StrCat(prefix_, ".part", part, suffix_);
}

void PartedFile::RemoveStaleParts() const {
  const std::string pattern = absl::StrCat(
      absl::StrReplaceAll(
          prefix_, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}}),
      ".part*", suffix_);
  glob_t found = {};
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    const std::string path = found.gl_pathv[i];
    const absl::string_view number =
        absl::StripSuffix(absl::StripPrefix(path, prefix_ + ".part"), suffix_);
    int64_t part = 0;
    if (absl::SimpleAtoi(number, &part) && part > 1 && path == PathOf(part)) {
      unlink(path.c_str());
    }
  }
  globfree(&found);
}

void PartedFile::Check(const OutputFile& file, const absl::Status& status) {
  if (status.ok() || failed_) return;
  failed_ = true;
  problems_.Report(WriteFailure(file.path(), status));
}

void PartedFile::Append(std::string& data, absl::string_view trailer) {
  if (!std::exchange(begun_, true) && !current_->is_stream()) {
    RemoveStaleParts();
  }
  // A disk is slow now and then, and a busy machine can delay any write a
  // little.
  constexpr int kWritesToForget = 256;
  const std::chrono::milliseconds limit(current_->is_stream() ? 10 : 100);
  const auto begin = std::chrono::steady_clock::now();
  if (!failed_) Check(*current_, current_->Append(data, trailer));
  slow_writes_ = std::chrono::steady_clock::now() - begin > limit
                     ? kWritesToForget
                     : std::max(slow_writes_ - 1, 0);
  data.clear();
}

void PartedFile::Finish(std::string& data, absl::string_view trailer) {
  data.append(trailer.data(), trailer.size());
  Append(data, {});
  if (!failed_) Check(*current_, current_->Drain());
}

void PartedFile::NextPart(std::string& data, absl::string_view trailer) {
  if (failed_) return;
  OutputFile next(PathOf(part_ + 1));
  absl::Status status = next.Open();
  if (status.ok()) status = next.Clear();
  Check(next, status);
  Finish(data, trailer);
  if (failed_) {
    next.RemoveIfCreated();
    return;
  }
  current_ = &later_.emplace(std::move(next));
  ++part_;
  if (part_ - deleted_ <= max_parts_) return;
  const std::string oldest = PathOf(++deleted_ + 1);
  unlink(oldest.c_str());
  if (deleted_ > 1) return;
  Say(absl::StrCat("deleted ", oldest, ": only ", max_parts_,
                   " parts of the timeline are kept, the first and the latest "
                   "(RINGTRACE_MAX_PARTS); the statistics cover everything"));
}

}  // namespace ringtrace::internal
