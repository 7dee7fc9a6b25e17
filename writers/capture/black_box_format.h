// What the writer and the reader of a black box agree on.

#ifndef RINGTRACE_WRITERS_CAPTURE_BLACK_BOX_FORMAT_H_
#define RINGTRACE_WRITERS_CAPTURE_BLACK_BOX_FORMAT_H_

namespace ringtrace::internal::black_box {

inline constexpr int kVersion = 2;

inline constexpr char kDefinitionsFile[] = "definitions.jsonl";
inline constexpr char kStateFile[] = "state.json";
inline constexpr char kLockFile[] = "lock";

}  // namespace ringtrace::internal::black_box

#endif  // RINGTRACE_WRITERS_CAPTURE_BLACK_BOX_FORMAT_H_
