// ringtrace recover

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "tools/cli/commands.h"
#include "tools/cli/conversion.h"
#include "tools/cli/terminal.h"
#include "tools/readers/capture/black_box.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// The spans that never ended, by thread.
class OpenAtDeath final : public Sink {
 public:
  void OnSpan(const SpanEvent& span) override {
    if (span.ending != Ending::kUnfinished) return;
    const ThreadInfo& info = *span.thread;
    Thread& thread = threads_[{info.process->slot, info.tid}];
    const std::string& name = info.name->text;
    thread.title = absl::StrCat("Thread ", info.tid, name.empty() ? "" : " (",
                                name, name.empty() ? "" : ")", " of process ",
                                info.process->pid, " was in:");
    thread.spans.emplace_back(
        span.begin_ns, span.depth, span.kind,
        absl::StrCat(Title(span), ", for at least ",
                     RoundedMicros(span.duration_ns()), " us"));
  }

  std::string Text(const FaultCounts& faults) {
    if (threads_.empty()) {
      const bool whole =
          faults[Fault::kDamagedInput] == 0 && faults[Fault::kBadRecord] == 0 &&
          faults[Fault::kBadHandle] == 0 && faults[Fault::kDropped] == 0;
      return whole ? "No run, op or scope was open.\n"
                   : "No open run, op or scope was found, but events are "
                     "missing.\n";
    }
    std::string out;
    for (auto& [key, thread] : threads_) {
      absl::StrAppend(&out, Tinted(Tint::kBold, TerminalText(thread.title)),
                      "\n");
      std::sort(thread.spans.begin(), thread.spans.end());
      for (const auto& span : thread.spans) {
        absl::StrAppend(&out, "  ", TerminalText(std::get<std::string>(span)),
                        "\n");
      }
    }
    return out;
  }

 private:
  struct Thread {
    std::string title;
    // Sorted, the outermost comes first.
    std::vector<std::tuple<int64_t, uint32_t, SpanKind, std::string>> spans;
  };

  static std::string Title(const SpanEvent& span) {
    if (span.kind == SpanKind::kScope) return "scope " + span.name->text;
    const SubgraphDef& subgraph = *span.run->subgraph;
    const std::string run =
        absl::StrCat("run ", span.run->number, " of ", SubgraphTitle(subgraph));
    return span.kind == SpanKind::kOp
               ? absl::StrCat("op ", LabelWithLayer(*span.op), " in ", run)
               : absl::StrCat(run, " in ", SessionTitle(*subgraph.session));
  }

  std::map<std::pair<uint32_t, uint32_t>, Thread> threads_;
};

}  // namespace

int RecoverCommand(const RecoverFlags& flags) {
  return WriteOutputs(flags.output, {}, [&](Trace& trace, Sink& outputs) {
    OpenAtDeath open;
    FanOut both;
    both.Add(&outputs);
    both.Add(&open);
    std::vector<std::string> notes;
    const absl::Status status = RecoverBlackBox(
        flags.directory, flags.output.warmup.value_or(0), trace, both, notes);
    for (const std::string& note : notes) Tell(note);
    if (!status.ok()) Tell(status.message());
    return status.ok() && PrintOut(open.Text(trace.faults));
  });
}

}  // namespace ringtrace::internal
