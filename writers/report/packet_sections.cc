// The nodes and streams of a pipeline.

#include "absl/strings/str_cat.h"
#include "core/stats/packets/figures.h"
#include "writers/report/sections.h"
#include "writers/text/columns.h"

namespace ringtrace::internal {
namespace {

Cell PacketNodeCell(const PacketNodeFigures& node) {
  return Cell::Text(node.name ? node.name->text : "(graph input)");
}

void AddPacketRows(const std::vector<PacketRow>& rows, Sections& sections) {
  if (rows.empty()) return;
  Table table;
  for (const PacketRow& row : rows) AddCalculatorColumns(row, table.AddRow());
  sections.push_back(
      {"Packets", false, std::move(table), "",
       "The columns of MediaPipe's reporter, in microseconds and per second. "
       "dropped counts tasks with a start and no finish; a source, which has "
       "no "
       "start, counts none."});
}

void AddPacketStreams(const PacketFigures& figures, Sections& sections) {
  Table table;
  for (const PacketNodeFigures& node : figures.nodes) {
    for (const PacketInputFigures& input : node.inputs) {
      const bool any = input.wait.count() > 0;
      const auto& queue = input.longest_queue;
      table.AddRow()
          .Show("stream", Cell::Text(input.stream ? input.stream->text : "-"))
          .Show("read by", PacketNodeCell(node))
          .Show("packets", Cell::Count(input.wait.count()))
          .Show("mean wait (us)", Cell::Time(input.wait.mean_ns()).If(any))
          .Show("max wait (us)", Cell::Time(input.wait.max_ns()).If(any))
          .Show("longest queue",
                Cell::Digits(queue ? absl::StrCat(*queue) : "-"));
    }
  }
  if (table.empty()) return;
  sections.push_back({"Packet streams", false, std::move(table)});
}

void AddOtherPacketEvents(const PacketFigures& figures, Sections& sections) {
  Table table;
  for (const PacketNodeFigures& node : figures.nodes) {
    for (const PacketTypeFigures& tasks : node.types) {
      if (tasks.started == 0 || tasks.type.Is(PacketType::kProcess)) continue;
      const bool any = tasks.time.count() > 0;
      table.AddRow()
          .Show("node", PacketNodeCell(node))
          .Show("type", Cell::Text(tasks.type.name))
          .Show("started", Cell::Count(tasks.started))
          .Show("completed", Cell::Count(tasks.time.count()))
          .Show("mean (us)", Cell::Time(tasks.time.mean_ns()).If(any))
          .Show("max (us)", Cell::Time(tasks.time.max_ns()).If(any));
    }
  }
  if (table.empty()) return;
  sections.push_back({"Other packet events", false, std::move(table)});
}

}  // namespace

void AddPacketSections(const WriterContext& context, Sections& sections) {
  const PacketTracker& packets = context.analysis.packets();
  AddPacketRows(packets.Rows(), sections);
  AddPacketStreams(packets.figures(), sections);
  AddOtherPacketEvents(packets.figures(), sections);
}

}  // namespace ringtrace::internal
