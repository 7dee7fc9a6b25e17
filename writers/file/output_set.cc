#include "writers/file/output_set.h"

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

OutputFile* OutputSet::Open(absl::string_view suffix) {
  // Of two processes that start at once, the loser takes no further lock.
  if (contested_) return nullptr;
  OutputFile file(absl::StrCat(prefix_, suffix));
  absl::Status status = file.Open();
  if (status.ok()) return &files_.emplace_back(std::move(file));
  contested_ = absl::IsAlreadyExists(status);
  if (contested_) failures_.clear();
  failures_.emplace_back(file.path(), std::move(status));
  return nullptr;
}

bool OutputSet::Claim(Problems& problems) {
  bool one_cause = files_.empty() && !failures_.empty();
  std::string paths;
  for (const auto& [path, status] : failures_) {
    one_cause = one_cause && status == failures_.front().second;
    absl::StrAppend(&paths, paths.empty() ? "" : ", ", path);
  }
  if (one_cause) failures_ = {{paths, failures_.front().second}};

  for (OutputFile& file : files_) {
    if (contested_) {
      file.RemoveIfCreated();
    } else if (absl::Status status = file.Clear(); !status.ok()) {
      failures_.emplace_back(file.path(), std::move(status));
    }
  }
  if (contested_) files_.clear();
  for (const auto& [path, status] : failures_) {
    problems.Report(WriteFailure(path, status));
  }
  return !contested_;
}

}  // namespace ringtrace::internal
