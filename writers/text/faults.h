// The fault counts that every output states.

#ifndef RINGTRACE_WRITERS_TEXT_FAULTS_H_
#define RINGTRACE_WRITERS_TEXT_FAULTS_H_

#include <cstdint>
#include <vector>

#include "core/model/trace.h"

namespace ringtrace::internal {

struct StatedFault : FaultText {
  uint64_t count = 0;
};

// The dropped events, always and first; then each other count that is not 0.
inline std::vector<StatedFault> StatedFaults(const FaultCounts& counts) {
  std::vector<StatedFault> stated;
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    if (fault == Fault::kDropped ||
        (counts[fault] > 0 && fault != Fault::kRingFull)) {
      stated.push_back({Describe(fault, counts), counts[fault]});
    }
  }
  return stated;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_FAULTS_H_
