// The commands and their flags. Each returns the exit status. Only main.cc
// includes CLI11, which is slow to compile.

#ifndef RINGTRACE_TOOLS_CLI_COMMANDS_H_
#define RINGTRACE_TOOLS_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ringtrace::internal {

inline constexpr int kExitRegression = 1;
inline constexpr int kExitError = 2;
inline constexpr int kExitCouldNotTell = 3;

struct OutputFlags {
  std::string prefix;
  std::string formats;  // Empty for the default.
  std::optional<uint64_t> warmup;
  std::string warmup_by;
  std::vector<std::string> deadlines;
};

struct RecordFlags {
  OutputFlags output;
  bool no_attach = false;
  std::string detail;
  std::vector<std::string> program;
};
int RecordCommand(const RecordFlags& flags);

struct ReportFlags {
  std::vector<std::string> files;
  std::string format = "text";
  std::string sort;  // Empty for the format's default.
  int64_t top = -1;  // 0 for all rows; negative for the format's default.
  std::vector<std::string> sessions;
  std::vector<std::string> subgraphs;
  std::vector<std::string> ops;
  bool by_type = false;
  bool by_layer = false;
  bool by_role = false;
  std::vector<std::string> deadlines;
  std::optional<uint64_t> warmup;
  std::string warmup_by;
  bool follow = false;
};
int ReportCommand(const ReportFlags& given);

struct ConvertFlags {
  std::vector<std::string> files;
  std::vector<std::string> offsets;
  OutputFlags output;
};
int ConvertCommand(const ConvertFlags& flags);

struct RecoverFlags {
  std::string directory;
  OutputFlags output;
};
int RecoverCommand(const RecoverFlags& flags);

struct GateFlags {
  std::string threshold = "5%";
  std::string least_share = "1%";
  std::string format = "text";
  bool strict = false;
  std::optional<uint64_t> warmup;
  std::string warmup_by;
};

struct DiffFlags : GateFlags {
  std::string base;  // These two, or else the lists.
  std::string changed;
  std::vector<std::string> base_files;
  std::vector<std::string> new_files;
};
int DiffCommand(const DiffFlags& flags);

struct CompareFlags : GateFlags {
  std::string base;
  std::string changed;
  std::string budget = "5m";
  uint64_t rounds = 40;
  bool no_attach = false;
  std::string detail;
};
int CompareCommand(const CompareFlags& flags);

struct CheckFlags {
  std::string file;
  std::vector<std::string> budgets;
  std::string format = "text";
  std::optional<uint64_t> warmup;
  std::string warmup_by;
};
int CheckCommand(const CheckFlags& flags);

int DoctorCommand();

// Says `message` on stderr, and returns kExitError.
int FailCommand(const std::string& message);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_COMMANDS_H_
