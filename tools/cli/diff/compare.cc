#include "tools/cli/diff/compare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {
namespace {

// Many tools write whole microseconds, so that 3.9 and 4.1 differ by a third.
constexpr double kLeastChangeNs = 1001;

// Pairs things of two traces that have the same key, in their order, so that an
// insertion of something else moves none out of its pair. If one side has more,
// equal indexes go first. Equal numbers mark a pair.
class Matcher {
 public:
  using Key = std::pair<size_t, std::string>;  // The parent's number, a name.

  void Add(size_t side, const void* def, Key key, uint32_t index) {
    if (numbers_.emplace(def, 0).second) {
      waiting_[std::move(key)][side].emplace_back(index, def);
    }
  }

  void Match() {
    for (auto& [key, sides] : waiting_) {
      for (auto& side : sides) {
        std::stable_sort(side.begin(), side.end(),
                         [](auto& a, auto& b) { return a.first < b.first; });
      }
      if (sides[0].size() != sides[1].size()) PairByIndex(sides);
      for (size_t i = 0; i < std::max(sides[0].size(), sides[1].size()); ++i) {
        ++last_;
        for (const Defs& side : sides) {
          if (i < side.size()) numbers_[side[i].second] = last_;
        }
      }
    }
    waiting_.clear();
  }

  size_t operator[](const void* def) const { return numbers_.at(def); }

 private:
  using Defs = std::vector<std::pair<uint32_t, const void*>>;

  void PairByIndex(std::array<Defs, 2>& sides) {
    std::multimap<uint32_t, const void*> base(sides[0].begin(), sides[0].end());
    Defs rest;
    for (const auto& [index, def] : sides[1]) {
      const auto found = base.lower_bound(index);
      if (found == base.end() || found->first != index) {
        rest.emplace_back(index, def);
        continue;
      }
      numbers_[def] = numbers_[found->second] = ++last_;
      base.erase(found);
    }
    sides = {Defs(base.begin(), base.end()), std::move(rest)};
  }

  std::map<Key, std::array<Defs, 2>> waiting_;
  std::map<const void*, size_t> numbers_;
  size_t last_ = 0;
};

using BothSides = std::array<std::vector<Sampled>, 2>;

const void* DefOf(const Sampled& item) {
  if (item.op != nullptr) return item.op;
  if (item.scope != nullptr) return item.scope;
  return item.subgraph;
}

// Ops of one name are told apart by their inputs, which an insertion leaves.
std::string OpIdentity(const OpDef& op, bool with_shapes) {
  if (!with_shapes) return op.name;
  return op.name + '\0' + ShapesText(op.input_shapes);
}

Matcher MatchAll(const BothSides& sides) {
  Matcher matcher;
  const auto level = [&](auto add) {
    for (size_t side = 0; side < sides.size(); ++side) {
      for (const Sampled& item : sides[side]) add(side, item);
    }
    matcher.Match();
  };
  level([&](size_t side, const Sampled& item) {
    if (item.scope)
      return matcher.Add(side, item.scope, {1, item.scope->text}, 0);
    const SessionDef* session = item.subgraph->session;
    matcher.Add(side, session, {0, session->name}, session->number);
  });
  level([&](size_t side, const Sampled& item) {
    const SubgraphDef* graph = item.subgraph;
    if (graph == nullptr) return;
    matcher.Add(side, graph, {matcher[graph->session], graph->name},
                graph->index);
  });
  // How many more of each name the new trace has.
  std::map<Matcher::Key, int> surplus;
  // Names with an op that ran at several shapes, which share its index.
  std::set<Matcher::Key> reshaped;
  std::set<std::tuple<const void*, uint32_t, std::string>> places;
  level([&](size_t side, const Sampled& item) {
    if (item.op == nullptr) return;
    const Matcher::Key key = {matcher[item.subgraph], item.op->name};
    surplus[key] += side ? 1 : -1;
    if (!places.emplace(item.subgraph, item.op->index, key.second).second) {
      reshaped.insert(key);
    }
  });
  level([&](size_t side, const Sampled& item) {
    if (item.op == nullptr) return;
    const Matcher::Key key = {matcher[item.subgraph], item.op->name};
    const bool by_shape = surplus[key] != 0 || reshaped.count(key) > 0;
    matcher.Add(side, item.op, {key.first, OpIdentity(*item.op, by_shape)},
                item.op->index);
  });
  return matcher;
}

Change ChangeOf(const Sampled& item, Verdict verdict) {
  Change change;
  change.verdict = verdict;
  change.session = item.subgraph ? item.subgraph->session : nullptr;
  change.subgraph = item.subgraph;
  change.op = item.op;
  change.scope = item.scope;
  return change;
}

std::optional<ChangeInterval> IntervalOf(const std::optional<Shift>& shift) {
  if (!shift) return std::nullopt;
  return ChangeInterval{100 * std::expm1(shift->log_ratio),
                        100 * std::expm1(shift->log_ratio - shift->margin),
                        100 * std::expm1(shift->log_ratio + shift->margin)};
}

Verdict VerdictOn(const Contrast& contrast, double threshold) {
  const Shift overall = contrast.overall.value_or(Shift());
  const Shift peers = contrast.against_peers.value_or(Shift());
  const auto shows = [&](double sign) {
    const auto clear = [&](const Shift& shift) {
      return sign * shift.log_ratio > std::max(threshold, shift.margin);
    };
    // One that stands still while its peers get faster has not got slower.
    const double moved = sign * overall.log_ratio;
    return clear(overall) || (clear(peers) && moved > 0 &&
                              moved + contrast.drift > threshold / 2);
  };
  return shows(1)    ? Verdict::kSlower
         : shows(-1) ? Verdict::kFaster
                     : Verdict::kSame;
}

void SortChanges(std::vector<Change>& changes) {
  const auto key = [](const Change& change) {
    const bool single = change.base_ns || change.changed_ns;
    return std::make_tuple(
        change.verdict, single,
        -std::abs(change.changed_ns.value_or(0) - change.base_ns.value_or(0)));
  };
  std::stable_sort(
      changes.begin(), changes.end(),
      [&key](const Change& a, const Change& b) { return key(a) < key(b); });
}

}  // namespace

Comparison CompareTraces(const CompareSamples& base,
                         const CompareSamples& changed,
                         double threshold_percent) {
  const double threshold = std::log1p(threshold_percent / 100);
  const BothSides sides = {base.All(), changed.All()};
  const Matcher matcher = MatchAll(sides);
  std::map<size_t, const Sampled*> unpaired;
  for (const Sampled& item : sides[0]) unpaired[matcher[DefOf(item)]] = &item;

  Comparison result;
  std::vector<Change>& changes = result.changes;
  std::vector<Contrast> contrasts;
  std::vector<size_t> places;  // Of each contrast, in `changes`.
  std::map<size_t, const SessionDef*> sessions;
  for (const Sampled& item : sides[1]) {
    Change& change = changes.emplace_back(ChangeOf(item, Verdict::kAppeared));
    change.changed_ns = item.times.TypicalNs();
    const auto before = unpaired.extract(matcher[DefOf(item)]);
    if (before.empty()) continue;
    change.verdict = Verdict::kTooFewRuns;
    change.base_ns = before.mapped()->times.TypicalNs();
    places.push_back(changes.size() - 1);
    Contrast& contrast = contrasts.emplace_back();
    contrast.base = &before.mapped()->times;
    contrast.changed = &item.times;
    if (item.op) contrast.type = item.op->type;
    if (item.op || item.scope) {
      contrast.group = item.op ? matcher[change.session] : 0;
      sessions[*contrast.group] = change.session;
    }
  }
  for (const auto& [number, item] : unpaired) {
    changes.emplace_back(ChangeOf(*item, Verdict::kVanished)).base_ns =
        item->times.TypicalNs();
  }

  for (const auto& [group, shift] : EstimateShifts(contrasts)) {
    Change& change = changes.emplace_back();
    change.session = sessions[group];
    change.overall = IntervalOf(shift);
    Contrast whole;
    whole.overall = shift;
    change.verdict = VerdictOn(whole, threshold);
  }
  std::vector<double> reaches;
  for (size_t i = 0; i < contrasts.size(); ++i) {
    Contrast& contrast = contrasts[i];
    if (!contrast.overall) continue;
    Change& change = changes[places[i]];
    const double least = std::log1p(
        kLeastChangeNs / std::min(*change.base_ns, *change.changed_ns));
    double reach = contrast.overall->margin =
        std::max(contrast.overall->margin, least);
    if (std::optional<Shift>& peers = contrast.against_peers) {
      peers->margin = std::max(peers->margin, least);
      reach = std::min(reach, peers->margin);
    }
    reaches.push_back(std::max(reach, threshold));
    change.overall = IntervalOf(contrast.overall);
    change.against_peers = IntervalOf(contrast.against_peers);
    change.verdict = VerdictOn(contrast, threshold);
  }
  std::sort(reaches.begin(), reaches.end());
  if (!reaches.empty()) {
    result.usual_reach = 100 * std::expm1(reaches[(reaches.size() - 1) / 2]);
  }
  SortChanges(changes);
  return result;
}

}  // namespace ringtrace::internal
