// Sorts a file's runs by the shapes of the model's inputs. No file names those,
// so they are taken from the earliest ops whose shapes tell runs apart.

#ifndef RINGTRACE_TOOLS_READERS_RUN_CLASSES_H_
#define RINGTRACE_TOOLS_READERS_RUN_CLASSES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/nesting.h"

namespace ringtrace::internal {

inline constexpr uint32_t kNoClass = ~uint32_t{0};

struct RunClasses {
  std::vector<std::string> names;  // As ShapeClasses gives them.
  // An index into `names`, or kNoClass if its subgraph's runs are all alike.
  std::vector<uint32_t> of_run;
};

// `spans` are nested, and `definitions` are by id, from kFirstId. `varying` has
// the ids of each op that ran at several shapes. The order of the runs changes
// no name.
RunClasses ClassifyRuns(const std::vector<FinishedSpan>& spans, size_t runs,
                        const std::vector<Definition>& definitions,
                        const std::vector<std::vector<uint32_t>>& varying);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_RUN_CLASSES_H_
