#include "tools/readers/chrome/parts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {
namespace {

// 0 if the file does not say.
uint64_t PartNumberOf(const ChromeFile& file) {
  const auto part = file.other_data.find("part");
  if (part == file.other_data.end()) return 0;
  return ParseWhole(part->second, ~uint64_t{0}).value_or(0);
}

absl::Status ParseLaterPart(const std::string& path, ReadContext& context,
                            ChromeFile& file) {
  const uint64_t previous = PartNumberOf(file);
  const size_t start = file.events.size();
  const std::optional<TextId> pid = std::exchange(file.first_pid, std::nullopt);
  // The fault counts stay until this part states them, which include them.
  for (const char* key : {"complete", "cut_spans", "part", "next_part"})
    file.other_data.erase(key);
  Input input(path, context.options.progress);
  ReadContext part = {path,          context.options, input,
                      context.trace, context.sink,    context.notes};
  absl::Status status = ParseChromeFile(part, file);
  if (!input.status().ok()) return input.status();
  if (!status.ok()) return status;
  if (input.cut()) context.notes.Say(path + ": the gzip data is cut short");
  const uint64_t number = PartNumberOf(file);
  if (!pid || file.first_pid != pid || (number != 0 && number <= previous)) {
    return absl::InvalidArgumentError(
        "it is named like a part of this timeline, but is none; rename it to "
        "merge the two");
  }
  if (number > previous + 1) {
    context.notes.Count("parts missing between those that were read",
                        number - previous - 1);
    ++context.trace.faults[Fault::kDamagedInput];
    file.resumptions.push_back(start);
  }
  return status;
}

}  // namespace

absl::Status ParseAllParts(ReadContext& context, ChromeFile& file) {
  absl::Status status = ParseChromeFile(context, file);
  status.Update(context.input.status());
  if (!status.ok()) return status;
  if (const uint64_t number = PartNumberOf(file);
      number > 1 && file.other_data.contains("span_cost_ns")) {
    context.notes.Say(absl::StrCat(
        "this is part ", number,
        "; its counts of drops and the like include the earlier parts'"));
    file.resumptions.push_back(0);
  }
  for (const std::string& path : context.options.later_parts) {
    status = ParseLaterPart(path, context, file);
    if (status.ok()) continue;
    return {status.code(), absl::StrCat(path, ": ", status.message())};
  }
  return status;
}

void ReadTrailer(ChromeImport& import) {
  const ChromeFile& file = import.file;
  const auto text = [&file](absl::string_view key) -> absl::string_view {
    const auto found = file.other_data.find(key);
    return found == file.other_data.end() ? absl::string_view() : found->second;
  };
  const auto number = [&text](absl::string_view key) {
    return ParseWhole(text(key), ~uint64_t{0}).value_or(0);
  };
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    import.stated_faults[fault] = number(Describe(fault).key);
  }
  for (ChromeProcess& process : import.processes) {
    process.process().clock = std::string(text("clock"));
    process.process().span_cost_ns =
        static_cast<uint32_t>(number("span_cost_ns"));
    if (text("complete") != "true" || number("next_part") > 0)
      process.MarkCut();
  }
  Notes& notes = import.notes;
  if (text("complete").empty()) {
    notes.Say(
        "its trailer is missing, and with it the count of dropped events");
  } else if (text("complete") != "true" && number("cut_spans") == 0) {
    notes.Say("the recording is not complete: it was killed, or still goes on");
  }
  if (number("next_part") > 0) {
    notes.Say(
        absl::StrCat("the recording goes on in part ", text("next_part")));
  }
  notes.Count("parts deleted while recording", number("deleted_parts"));
  notes.Count("runs left out at the limit on size", number("omitted_runs"));
  const auto cut_spans = static_cast<uint64_t>(std::count_if(
      file.events.begin(), file.events.end(),
      [](const ChromeEvent& event) { return event.ending == Ending::kCut; }));
  notes.Count(
      "spans whose start the flight recorder had overwritten (raise "
      "RINGTRACE_FLIGHT_MB), left out of the statistics",
      cut_spans);
  // Unlike a note, a fault is also stated in the files that are made from this.
  uint64_t& cuts = import.stated_faults[Fault::kDamagedInput];
  if (cut_spans > 0 && cuts == 0) cuts = 1;
}

void CountSpansAcrossGaps(const ChromeFile& file, Notes& notes) {
  for (const size_t start : file.resumptions) {
    int64_t start_ns = file.last_ns;
    for (size_t i = start; i < file.events.size(); ++i) {
      const ChromeEvent& event = file.events[i];
      if (!event.is_counter() && !OnSideTrack(file, event)) {
        start_ns = std::min(start_ns, event.end_ns);
      }
    }
    for (size_t i = start; i < file.events.size(); ++i) {
      notes.Count(
          "spans begun in an earlier part, whose self time may be too long",
          file.events[i].CountSpans([=](int64_t begin_ns, int64_t end_ns) {
            return begin_ns < start_ns && end_ns > start_ns;
          }));
    }
  }
}

}  // namespace ringtrace::internal
