// The nodes and streams of a pipeline.

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/stats/packets/figures.h"
#include "writers/report/markdown.h"
#include "writers/report/markdown_table.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"

namespace ringtrace::internal {
namespace {

std::string PacketNodeCell(const PacketNodeFigures& node) {
  return node.name ? MarkdownText(node.name->text) : "(graph input)";
}

// The count, the mean and the greatest.
void AddPacketTimes(const PacketTimes& times, std::vector<std::string>& cells) {
  const bool any = times.count() > 0;
  cells.push_back(absl::StrCat(times.count()));
  cells.push_back(any ? RoundedMicros(times.mean_ns()) : "-");
  cells.push_back(any ? RoundedMicros(times.max_ns()) : "-");
}

void AddPacketRows(const std::vector<PacketRow>& rows, std::string& out) {
  if (rows.empty()) return;
  std::vector<std::string> headings = {"calculator"};
  for (const PacketColumn& column : kPacketColumns) {
    headings.emplace_back(column.name);
  }
  MarkdownTable table(1, std::move(headings));
  for (const PacketRow& row : rows) {
    std::vector<std::string> cells = {MarkdownText(row.calculator)};
    for (const PacketColumn& column : kPacketColumns) {
      cells.push_back(PacketCell(row, column));
    }
    table.AddRow(std::move(cells));
  }
  absl::StrAppend(&out, "## Packets\n\n", table.Text(),
                  "The columns of MediaPipe's reporter, in microseconds and "
                  "per second. `dropped` counts tasks\nwith a start and no "
                  "finish; a source, which has no start, counts none.\n\n");
}

void AddPacketStreams(const PacketFigures& figures, std::string& out) {
  MarkdownTable table(2, {"stream", "read by", "packets", "mean wait (us)",
                          "max wait (us)", "longest queue"});
  bool any = false;
  for (const PacketNodeFigures& node : figures.nodes) {
    for (const PacketInputFigures& input : node.inputs) {
      std::vector<std::string> cells = {
          input.stream ? MarkdownText(input.stream->text) : "-",
          PacketNodeCell(node)};
      AddPacketTimes(input.wait, cells);
      cells.push_back(input.longest_queue ? absl::StrCat(*input.longest_queue)
                                          : "-");
      table.AddRow(std::move(cells));
      any = true;
    }
  }
  if (any) absl::StrAppend(&out, "## Packet streams\n\n", table.Text());
}

void AddOtherPacketEvents(const PacketFigures& figures, std::string& out) {
  MarkdownTable table(
      2, {"node", "type", "started", "completed", "mean (us)", "max (us)"});
  bool any = false;
  for (const PacketNodeFigures& node : figures.nodes) {
    for (const PacketTypeFigures& tasks : node.types) {
      if (tasks.started == 0 || tasks.type.Is(PacketType::kProcess)) continue;
      std::vector<std::string> cells = {PacketNodeCell(node),
                                        MarkdownText(tasks.type.name),
                                        absl::StrCat(tasks.started)};
      AddPacketTimes(tasks.time, cells);
      table.AddRow(std::move(cells));
      any = true;
    }
  }
  if (any) absl::StrAppend(&out, "## Other packet events\n\n", table.Text());
}

}  // namespace

void AddMarkdownPackets(const MarkdownInput& input, std::string& out) {
  const PacketTracker& packets = input.context.analysis.packets();
  AddPacketRows(packets.Rows(), out);
  AddPacketStreams(packets.figures(), out);
  AddOtherPacketEvents(packets.figures(), out);
}

}  // namespace ringtrace::internal
