#include "tools/cli/diff/match.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ringtrace::internal {
namespace {

// Numbers things of one kind, process by process, so that the same thing gets
// the same number.
class Matcher {
 public:
  struct Thing {
    const void* def = nullptr;
    size_t parent = 0;
    uint32_t index = 0;
    // From the surest to the loosest. An empty one matches nothing.
    std::vector<std::string> keys;
  };

  // Things with one key are paired in their order, so that an insertion of
  // something else moves none out of its pair. If their numbers differ, they
  // are left to the next key, unless there is none.
  void Match(std::vector<Thing> things) {
    std::stable_sort(things.begin(), things.end(),
                     [](auto& a, auto& b) { return a.index < b.index; });
    std::vector<bool> taken(known_.size());
    const size_t keys = things.empty() ? 0 : things[0].keys.size();
    for (size_t key = 0; key < keys; ++key) {
      std::map<std::pair<size_t, absl::string_view>, Sides<std::vector<size_t>>>
          groups;
      for (size_t i = 0; i < known_.size(); ++i) {
        if (!taken[i])
          groups[{known_[i].parent, known_[i].keys[key]}][0].push_back(i);
      }
      for (size_t i = 0; i < things.size(); ++i) {
        if (numbers_.count(things[i].def) == 0 && !things[i].keys[key].empty())
          groups[{things[i].parent, things[i].keys[key]}][1].push_back(i);
      }
      for (const auto& [unused, group] : groups) {
        const auto& [old, added] = group;
        if (old.size() != added.size() && key + 1 < keys) continue;
        for (size_t i = 0; i < std::min(old.size(), added.size()); ++i) {
          taken[old[i]] = true;
          numbers_[things[added[i]].def] = old[i] + 1;
        }
      }
    }
    for (Thing& thing : things) {
      if (numbers_.emplace(thing.def, known_.size() + 1).second)
        known_.push_back(std::move(thing));
    }
  }

  size_t operator[](const void* def) const { return numbers_.at(def); }

 private:
  std::vector<Thing> known_;
  std::map<const void*, size_t> numbers_;
};

using Things = std::vector<Matcher::Thing>;

template <typename... Parts>
std::string MatchKey(const Parts&... parts) {
  return absl::StrCat(absl::StrCat(parts, "\n")...);
}

Things SessionsOf(const ProcessSamples& process) {
  Things things;
  std::set<const SessionDef*> seen;
  for (const Sampled& item : process) {
    if (item.scope || !seen.insert(item.subgraph->session).second) continue;
    const SessionDef& session = *item.subgraph->session;
    const std::string name = MatchKey(session.name);
    things.push_back({&session,
                      0,
                      session.number,
                      {name, MatchKey(name, session.number), name}});
  }
  return things;
}

// The first class of shapes that a process met has no shapes in its name. It is
// known by those of its ops, or else by the classes that it is not.
Things SubgraphsOf(const ProcessSamples& process, const Matcher& sessions) {
  const auto family_of = [](const SubgraphDef& graph) {
    return std::make_pair(graph.session,
                          std::string(WithoutShapes(graph.name)));
  };
  std::map<const SubgraphDef*, std::set<std::string>> shapes;
  std::map<std::pair<const SessionDef*, std::string>, std::set<std::string>>
      classes;
  std::vector<const SubgraphDef*> graphs;
  for (const Sampled& item : process) {
    if (item.scope) continue;
    if (shapes.count(item.subgraph) == 0) graphs.push_back(item.subgraph);
    std::set<std::string>& own = shapes[item.subgraph];
    if (item.op && !item.op->input_shapes.empty())
      own.insert(MatchKey(item.op->name, ShapesText(item.op->input_shapes)));
    classes[family_of(*item.subgraph)].insert(item.subgraph->name);
  }
  Things things;
  for (const SubgraphDef* graph : graphs) {
    const auto family = family_of(*graph);
    const bool is_plain = graph->name == family.second;
    const std::string name = MatchKey(
        graph->name, is_plain ? absl::StrJoin(classes[family], "\n") : "");
    const std::string ops =
        shapes[graph].empty()
            ? ""
            : MatchKey(family.second, absl::StrJoin(shapes[graph], ""));
    things.push_back({graph,
                      sessions[graph->session],
                      graph->index,
                      {is_plain ? "" : name, ops, name,
                       MatchKey(name, graph->index), name}});
  }
  return things;
}

Things OpsOf(const ProcessSamples& process, const Matcher& subgraphs) {
  // An op that ran at several shapes has a row for each, under one index.
  std::map<std::tuple<const void*, uint32_t, std::string>, int> rows;
  for (const Sampled& item : process) {
    if (item.op) ++rows[{item.subgraph, item.op->index, item.op->name}];
  }
  Things things;
  for (const Sampled& item : process) {
    if (item.op == nullptr) continue;
    const OpDef& op = *item.op;
    const std::string shaped = MatchKey(op.name, ShapesText(op.input_shapes));
    const std::string name =
        rows[{op.subgraph, op.index, op.name}] > 1 ? shaped : MatchKey(op.name);
    things.push_back({&op,
                      subgraphs[op.subgraph],
                      op.index,
                      {MatchKey(shaped, op.layer), MatchKey(name, op.layer),
                       shaped, name, MatchKey(shaped, op.index), shaped}});
  }
  return things;
}

}  // namespace

std::vector<Matched> MatchAcross(
    const Sides<std::vector<ProcessSamples>>& all) {
  Matcher sessions;
  Matcher subgraphs;
  Matcher ops;
  std::vector<Matched> matched;
  std::map<std::tuple<size_t, size_t, absl::string_view>, size_t> places;
  for (size_t side = 0; side < all.size(); ++side) {
    for (const ProcessSamples& process : all[side]) {
      sessions.Match(SessionsOf(process));
      subgraphs.Match(SubgraphsOf(process, sessions));
      ops.Match(OpsOf(process, subgraphs));
      for (const Sampled& item : process) {
        const size_t graph = item.scope ? 0 : subgraphs[item.subgraph];
        const size_t place =
            places
                .try_emplace({graph, item.op ? ops[item.op] : 0,
                              item.scope ? absl::string_view(item.scope->text)
                                         : absl::string_view()},
                             matched.size())
                .first->second;
        if (place == matched.size()) {
          matched.push_back(
              {{}, item.scope ? 0 : sessions[item.subgraph->session], graph});
        }
        matched[place].sides[side].push_back(&item);
      }
    }
  }
  return matched;
}

}  // namespace ringtrace::internal
