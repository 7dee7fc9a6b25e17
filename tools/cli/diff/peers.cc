#include "tools/cli/diff/peers.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace ringtrace::internal {
namespace {

constexpr size_t kMostPeers = 8;
constexpr size_t kLeastPeers = 2;

double LogOf(const Sampled::Point& point, bool own) {
  return std::log(std::max<double>(own ? point.own_ns : point.wall_ns, 1));
}

using RunsByProcess = Sides<std::vector<std::vector<uint64_t>>>;

// Nothing unless it was in each of them.
std::optional<Logs> LogsInRuns(const Matched& op, const RunsByProcess& runs,
                               bool own) {
  Logs logs;
  for (size_t side = 0; side < runs.size(); ++side) {
    if (op.sides[side].size() != runs[side].size()) return std::nullopt;
    for (size_t i = 0; i < runs[side].size(); ++i) {
      const std::vector<Sampled::Point>& points = op.sides[side][i]->points;
      auto point = points.begin();
      for (const uint64_t run : runs[side][i]) {
        while (point != points.end() && point->run < run) ++point;
        if (point == points.end() || point->run != run) return std::nullopt;
        logs.push_back(LogOf(*point, own));
      }
    }
  }
  const double middle = QuantileOf(logs, 0.5);
  for (double& log : logs) log -= middle;
  return logs;
}

// Those of the costliest op, less any that another lacks which has nearly all.
RunsByProcess CommonRuns(const std::vector<const Matched*>& ops) {
  RunsByProcess runs;
  for (size_t side = 0; side < runs.size(); ++side) {
    runs[side].resize(ops[0]->sides[side].size());
    for (const Matched* op : ops) {
      if (op->sides[side].size() != runs[side].size()) continue;
      for (size_t i = 0; i < runs[side].size(); ++i) {
        std::vector<uint64_t>& common = runs[side][i];
        std::vector<uint64_t> kept;
        for (const Sampled::Point& point : op->sides[side][i]->points) {
          if (op == ops[0] ||
              std::binary_search(common.begin(), common.end(), point.run)) {
            kept.push_back(point.run);
          }
        }
        if (10 * kept.size() >= 9 * common.size()) common = std::move(kept);
      }
    }
  }
  return runs;
}

// It takes no notice of the sides. A choice that did could make up a change.
double Unlikeness(const Logs& a, const Logs& b) {
  constexpr double kStall = 0.3;  // Counts for no more than this.
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i)
    sum += std::min(std::abs(a[i] - b[i]), kStall);
  return sum;
}

LogsByProcess SplitByProcess(const Logs& logs, const RunsByProcess& runs) {
  LogsByProcess split;
  auto next = logs.begin();
  for (size_t side = 0; side < runs.size(); ++side) {
    for (const std::vector<uint64_t>& process : runs[side]) {
      const auto end = next + static_cast<ptrdiff_t>(process.size());
      split[side].emplace_back(std::exchange(next, end), end);
    }
  }
  return split;
}

}  // namespace

LogsByProcess LogsOf(const Matched& item, bool own) {
  LogsByProcess logs;
  for (size_t side = 0; side < logs.size(); ++side) {
    for (const Sampled* process : item.sides[side]) {
      Logs& values = logs[side].emplace_back();
      for (const Sampled::Point& point : process->points)
        values.push_back(LogOf(point, own));
    }
  }
  return logs;
}

std::vector<std::optional<Shift>> ShiftsAgainstPeers(
    const std::vector<const Matched*>& ops, bool own) {
  const RunsByProcess runs = CommonRuns(ops);
  std::vector<std::optional<Logs>> logs;
  logs.reserve(ops.size());
  for (const Matched* op : ops) logs.push_back(LogsInRuns(*op, runs, own));

  std::vector<std::optional<Shift>> shifts;
  for (const std::optional<Logs>& op : logs) {
    std::optional<Shift>& shift = shifts.emplace_back();
    if (!op) continue;
    std::vector<std::pair<double, const Logs*>> peers;
    for (const std::optional<Logs>& other : logs) {
      if (other && &other != &op)
        peers.emplace_back(Unlikeness(*op, *other), &*other);
    }
    std::stable_sort(peers.begin(), peers.end(),
                     [](auto& a, auto& b) { return a.first < b.first; });
    // At most half, so that one which has changed by itself is left out.
    peers.resize(std::min(kMostPeers, peers.size() / 2));
    if (peers.size() < kLeastPeers) continue;
    Logs ratios = *op;
    for (const auto& [unused, peer] : peers) {
      for (size_t i = 0; i < ratios.size(); ++i)
        ratios[i] -= (*peer)[i] / static_cast<double>(peers.size());
    }
    shift = ShiftOf(SplitByProcess(ratios, runs));
  }
  return shifts;
}

}  // namespace ringtrace::internal
