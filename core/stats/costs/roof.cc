#include "core/stats/costs/roof.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace ringtrace::internal {
namespace {

// From the number in "f32", "i8" or "q4_K". 4 if there is none.
double BytesOfElement(absl::string_view type) {
  if (type == "bool") return 1;
  double bits = 0;
  for (size_t i = type.find_first_of("0123456789");
       i < type.size() &&
       absl::ascii_isdigit(static_cast<unsigned char>(type[i]));
       ++i) {
    bits = std::min(bits * 10 + (type[i] - '0'), 128.0);
  }
  return bits > 0 ? bits / 8 : 4;
}

// Negative if a size is not known.
double ElementsIn(const std::vector<int64_t>& shape) {
  double elements = 1;
  for (const int64_t size : shape) {
    if (size < 0) return -1;
    elements *= static_cast<double>(size);
  }
  return elements;
}

// The time of one call without stalls. 0 for an op that holds others.
double UsualCallNs(const Cost& cost) {
  const Histogram& calls = cost.stats->durations;
  if (calls.count() == 0 ||
      cost.stats->self_ns < calls.sum() - calls.sum() / 10)
    return 0;
  return static_cast<double>(calls.Percentile(50));
}

}  // namespace

double BytesOf(const OpDef& op) {
  if (op.io_bytes > 0) return static_cast<double>(op.io_bytes);
  if (op.output_shapes.empty()) return 0;
  const double own = BytesOfElement(op.data_type);
  // Weights in blocks, as q8_0, are multiplied with floats.
  const bool in_blocks = op.data_type.find('_') != std::string::npos;
  double bytes = 0;
  const auto add = [&bytes](const std::vector<int64_t>& shape, double size) {
    const double elements = ElementsIn(shape);
    bytes = bytes < 0 || elements < 0 ? -1 : bytes + elements * size;
  };
  for (const auto& shape : op.output_shapes) add(shape, in_blocks ? 4 : own);
  const double written = bytes;
  for (size_t i = 0; i < op.input_shapes.size(); ++i)
    add(op.input_shapes[i], in_blocks && i > 0 ? 4 : own);
  // A look-up or a slice reads little of its input.
  if (op.flops == 0) bytes = std::min(bytes, 5 * written);
  return bytes > 0 && bytes < 1e18 ? bytes : 0;
}

Roof::Roof(const std::vector<Cost>& ops) {
  // Some runtimes cut times to microseconds, which flatters a shorter op.
  constexpr double kLeastNs = 5000;
  for (const Cost& cost : ops) {
    const double ns = UsualCallNs(cost);
    if (ns < kLeastNs) continue;
    Rates& rates = best_[KindOf(*cost.op)];
    const auto offer = [&](double work, Best& best) {
      if (work / ns > best.per_ns) best = {work / ns, cost.op};
    };
    offer(static_cast<double>(cost.op->flops), rates.flops);
    offer(BytesOf(*cost.op), rates.bytes);
    auto& [count, least_ns] = twins_[WorkOf(*cost.op)];
    if (count++ == 0 || ns < least_ns) least_ns = ns;
  }
}

Gain Roof::GainOf(const Cost& cost) const {
  const OpDef& op = *cost.op;
  const auto rates = best_.find(KindOf(op));
  const double ns = UsualCallNs(cost);
  Gain gain = {&cost};
  if (rates == best_.end() || ns == 0) return gain;
  double roof_ns = 0;
  const auto limit = [&](double work, const Best& best) {
    if (best.op == nullptr || work / best.per_ns <= roof_ns) return;
    roof_ns = work / best.per_ns;
    gain.best = best.op;
  };
  limit(static_cast<double>(op.flops), rates->second.flops);
  limit(BytesOf(op), rates->second.bytes);
  if (roof_ns == 0 || gain.best == &op || roof_ns >= ns) return gain;
  gain.times_slower = ns / roof_ns;
  const auto twins = twins_.find(WorkOf(op));
  gain.has_slow_twin = twins != twins_.end() && twins->second.first > 1 &&
                       twins->second.second > ns / 2;
  gain.ns = static_cast<int64_t>(static_cast<double>(cost.steady_ns) *
                                 (1 - roof_ns / ns));
  return gain;
}

}  // namespace ringtrace::internal
