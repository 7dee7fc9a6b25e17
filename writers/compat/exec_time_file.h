// ONE's exec_time.json: {"cpu": {"Conv2D": {"0": [[size, us], ...]}}}.

#ifndef RINGTRACE_WRITERS_COMPAT_EXEC_TIME_FILE_H_
#define RINGTRACE_WRITERS_COMPAT_EXEC_TIME_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/stats/exec_time.h"
#include "writers/file/output_file.h"

namespace ringtrace::internal {

// Blank text is an empty table. An error gives line, column and cause.
absl::StatusOr<ExecTimes> ParseExecTimes(absl::string_view text);

// A missing file is an empty table. An error names the path.
absl::StatusOr<ExecTimes> ReadExecTimes(const std::string& path);

// Reads an open output, which from then on keeps its content until a write.
absl::StatusOr<ExecTimes> AdoptExecTimes(OutputFile& file);

// An error gives the cause, as OutputFile's do.
absl::Status WriteExecTimes(const ExecTimes& times, OutputFile& file);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_COMPAT_EXEC_TIME_FILE_H_
