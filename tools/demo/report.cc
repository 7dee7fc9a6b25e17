#include "tools/demo/report.h"

#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace ringtrace::demo {
namespace {

constexpr size_t kTopOps = 5;

struct TimedOp {
  uint64_t mean_us;
  std::string label;
  std::string layer;
  std::string input;
};

std::string ShapeText(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) {
    text += (text.empty() ? "" : "x") + std::to_string(extent);
  }
  return text;
}

// `timings` has keys such as "$1 session $0 subgraph $6 Conv2D".
void PrintTopOps(simdjson::dom::object timings, size_t session,
                 const Model& model) {
  std::vector<TimedOp> ops;
  for (size_t g = 0; g < model.graphs.size(); ++g) {
    const Graph& graph = model.graphs[g];
    const std::string prefix = "$" + std::to_string(session) + " session $" +
                               std::to_string(g) + " subgraph ";
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      const Node& node = graph.nodes[i];
      const std::string label = "$" + std::to_string(i) + " " + node.name;
      uint64_t mean_us = 0;
      // An op is absent if all its spans were dropped.
      if (timings[prefix + label]["Avg_Time"].get(mean_us)) continue;
      ops.push_back({mean_us, g == 0 ? label : label + " in " + graph.name,
                     node.layer, ShapeText(node.input_shapes[0])});
    }
  }
  std::stable_sort(ops.begin(), ops.end(), [](const auto& a, const auto& b) {
    return a.mean_us > b.mean_us;
  });
  ops.resize(std::min(ops.size(), kTopOps));

  std::printf("\n%-26s %-19s %-14s %9s\n", model.name.c_str(), "layer", "input",
              "mean us");
  for (const TimedOp& op : ops) {
    std::printf("  %-24s %-19s %-14s %9" PRIu64 "\n", op.label.c_str(),
                op.layer.c_str(), op.input.c_str(), op.mean_us);
  }
}

}  // namespace

void PrintModel(const Model& model) {
  size_t ops = 0;
  double parameters = 0;
  double multiply_adds = 0;
  for (const Graph& graph : model.graphs) {
    ops += graph.nodes.size();
    for (const Node& node : graph.nodes) {
      parameters += static_cast<double>(node.parameters);
      multiply_adds += static_cast<double>(node.multiply_adds);
    }
  }
  std::printf("%-18s %2zu ops", model.name.c_str(), ops);
  if (parameters > 0) {
    std::printf(", %.1f M multiply-adds, %.2f M seeded random weights\n",
                multiply_adds / 1e6, parameters / 1e6);
  } else {
    std::printf(" in %zu subgraphs\n", model.graphs.size());
  }
}

bool UserChoseFormats() {
  const char* formats = std::getenv("RINGTRACE_FORMATS");
  return formats != nullptr && *formats != '\0';
}

void PrintProfile(std::string output, const std::vector<Model>& models) {
  for (size_t at = 0; (at = output.find("%p", at)) != std::string::npos;) {
    output.replace(at, 2, std::to_string(getpid()));
  }
  const char* path = output.c_str();
  if (UserChoseFormats()) {
    std::printf("\nThe files (%s) are %s.*\n", std::getenv("RINGTRACE_FORMATS"),
                path);
    return;
  }

  simdjson::dom::parser parser;
  const simdjson::dom::object timings =
      parser.load(output + ".snpe.json")["Execution_Data"]["cpu"];
  std::puts("The slowest ops, with the time of any runs nested in them:");
  for (size_t session = 0; session < models.size(); ++session) {
    PrintTopOps(timings, session, models[session]);
  }
  std::printf(
      "\nPage:      %s.html\n"
      "Report:    %s.table.md\n"
      "Timeline:  %s.chrome.json (for ui.perfetto.dev)\n"
      "SNPE JSON: %s.snpe.json\n",
      path, path, path, path);
}

}  // namespace ringtrace::demo
