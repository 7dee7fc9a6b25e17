// ringtrace convert

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "tools/cli/commands.h"
#include "tools/cli/conversion.h"
#include "tools/cli/inputs.h"

namespace ringtrace::internal {

int ConvertCommand(const ConvertFlags& flags) {
  if (!flags.offsets.empty() && flags.offsets.size() != flags.files.size()) {
    return FailCommand(absl::StrCat(
        "--offset needs one time for each file: ", flags.files.size(), ", not ",
        flags.offsets.size()));
  }
  std::vector<int64_t> offsets_ns(flags.offsets.size());
  for (size_t i = 0; i < flags.offsets.size(); ++i) {
    absl::Duration offset;
    if (!absl::ParseDuration(absl::AsciiStrToLower(flags.offsets[i]),
                             &offset)) {
      return FailCommand(
          absl::StrCat("--offset is \"", flags.offsets[i],
                       "\" but must be 0 or a time in ns, us, ms, s, m or h"));
    }
    offsets_ns[i] = absl::ToInt64Nanoseconds(offset);
  }
  return WriteOutputs(flags.output, flags.files, [&](Trace& trace, Sink& sink) {
    std::vector<std::string> notes;
    ReadOptions options;
    options.warmup = flags.output.warmup;
    return ReadInputs(flags.files, offsets_ns, options, trace, sink, notes);
  });
}

}  // namespace ringtrace::internal
