// ringtrace diff

#include "absl/strings/str_cat.h"
#include "tools/cli/commands.h"
#include "tools/cli/diff/gate.h"
#include "tools/cli/inputs.h"

namespace ringtrace::internal {

int DiffCommand(const DiffFlags& flags) {
  const bool lists = !flags.base_files.empty() || !flags.new_files.empty();
  if (lists ? flags.base_files.empty() || flags.new_files.empty() ||
                  !flags.base.empty()
            : flags.changed.empty()) {
    return FailCommand(
        "diff takes BASE and NEW, or --base FILE... --new FILE...; see "
        "ringtrace diff --help");
  }
  Gate gate(flags);
  if (!gate.ReadFlags()) return kExitError;
  const Sides<std::vector<std::string>> files =
      lists ? Sides<std::vector<std::string>>{flags.base_files, flags.new_files}
            : Sides<std::vector<std::string>>{{{flags.base}, {flags.changed}}};
  for (size_t side = 0; side < files.size(); ++side) {
    // A file that was given twice would pass for a machine without noise.
    std::vector<std::string> distinct;
    for (const std::string& path : files[side]) {
      if (std::any_of(distinct.begin(), distinct.end(), [&path](auto& other) {
            return IsSameFile(path, other);
          })) {
        gate.Note(absl::StrCat(path, " is given again, and counts once"));
      } else {
        distinct.push_back(path);
      }
    }
    for (const std::vector<std::string>& parts : WholeInputs(distinct)) {
      if (!gate.Add(side, parts[0], parts)) return kExitError;
    }
  }
  const std::optional<Judgement> judgement = gate.Decide();
  return judgement ? gate.Finish(*judgement, lists || flags.strict)
                   : kExitError;
}

}  // namespace ringtrace::internal
