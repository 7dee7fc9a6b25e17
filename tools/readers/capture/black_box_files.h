// The content of one black box. docs/formats.md describes the files.

#ifndef RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_FILES_H_
#define RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_FILES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/model/open_spans.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

struct BoxedRing {
  uint64_t swept = 0;  // How many of its records the state accounts for.
  uint64_t first = 0;  // The position of records[0].
  std::vector<Record> records;
};

struct BoxContent {
  ProcessInfo process;
  Sweep sweep;
  std::vector<Definition> definitions;
  std::map<uint32_t, BoxedRing> rings;  // By number.
  // As of the state.
  std::vector<OpenSpans::Begin> open;
  std::map<uint32_t, uint64_t> runs;  // Begun, by subgraph id.
};

absl::Status LoadBlackBox(const std::string& folder, BoxContent& box,
                          std::vector<std::string>& notes);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_FILES_H_
