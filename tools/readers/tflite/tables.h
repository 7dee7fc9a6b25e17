// The tables that TensorFlow Lite's benchmark_model prints with
// --enable_op_profiling, or saves as CSV.

#ifndef RINGTRACE_TOOLS_READERS_TFLITE_TABLES_H_
#define RINGTRACE_TOOLS_READERS_TFLITE_TABLES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/readers/input.h"

namespace ringtrace::internal {

struct BenchmarkRow {
  std::string type;
  std::string name;     // "[output, ...]:3", or "Delegate/TYPE:3".
  int64_t mean_ns = 0;  // Of one call.
  double percent = 0;   // Of its table's time.
  uint64_t calls = 0;   // In one run, rounded down.
};

// A "Run Order" table of the regular runs, with its line of "Timings".
struct BenchmarkTable {
  uint64_t line = 0;
  uint32_t subgraph = 0;
  std::string name;
  bool inside_delegates = false;
  std::vector<BenchmarkRow> rows;
  uint64_t nodes = 0;   // How many rows it should have, if the file says.
  uint64_t runs = 0;    // Those in which any of its ops ran.
  int64_t mean_ns = 0;  // Of the sum of its ops in one of them.
};

// Skips all other lines. Gives no table, and no error, for a file that is not
// from benchmark_model.
absl::Status ParseBenchmarkTables(Input& input,
                                  std::vector<BenchmarkTable>& tables);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_TFLITE_TABLES_H_
