// A model with control flow: a primary graph, a condition and a body.

#include <algorithm>
#include <cmath>

#include "tools/demo/kernels.h"
#include "tools/demo/model.h"

namespace ringtrace::demo {

Model MakeWhileLoop() {
  constexpr size_t kCondition = 1;
  constexpr size_t kBody = 2;
  constexpr int64_t kElements = 16384;

  const TensorPtr x = MakeTensor({kElements});
  const TensorPtr y = MakeTensor(x->shape);
  const TensorPtr z = MakeTensor(x->shape);
  const TensorPtr ten = MakeTensor({1}, 10);
  const auto all_less = std::make_shared<bool>();

  // XNNPACK has neither a comparison nor a cosine.
  const auto less = [y, all_less](const RunGraph&) {
    *all_less = std::all_of(y->data.data(), y->data.data() + y->size,
                            [](float value) { return value < 100; });
  };
  const auto cosine = [y, z](const RunGraph&) {
    for (size_t i = 0; i < y->size; ++i) z->data[i] = std::cos(y->data[i]);
  };
  const auto loop = [all_less](const RunGraph& run) {
    for (run(kCondition); *all_less; run(kCondition)) run(kBody);
  };

  return {"while_loop",
          {{"primary",
            {NegNode(x, y),
             {"While", {y->shape}, y->shape, loop},
             {"Cos", {y->shape}, z->shape, cosine}}},
           {"condition", {{"Less", {y->shape, {1}}, {1}, less}}},
           {"body", {AddNode(y, ten, y)}}},
          x,
          z};
}

}  // namespace ringtrace::demo
