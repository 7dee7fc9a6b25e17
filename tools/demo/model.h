// A minimal inference runtime's view of a model. It knows nothing of ringtrace.

#ifndef RINGTRACE_TOOLS_DEMO_MODEL_H_
#define RINGTRACE_TOOLS_DEMO_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ringtrace::demo {

using Shape = std::vector<int64_t>;

struct Tensor {
  Shape shape;
  size_t size = 0;
  // Longer than `size`, since XNNPACK reads a little past the end.
  std::vector<float> data;
};
using TensorPtr = std::shared_ptr<Tensor>;

// How a control-flow kernel has the executor run another graph of its model.
using RunGraph = std::function<void(size_t graph)>;

struct Node {
  std::string name;
  std::vector<Shape> input_shapes;
  Shape output_shape;
  std::function<void(const RunGraph&)> kernel;
  std::string layer = {};  // As the model's authors call it.
  int64_t parameters = 0;
  int64_t multiply_adds = 0;
};

struct Graph {
  std::string name;
  std::vector<Node> nodes;  // In the order of execution.
};

struct Model {
  std::string name;
  std::vector<Graph> graphs;  // An inference is a run of the first.
  TensorPtr input;
  TensorPtr output;
};

// MobileNetV2 (width 1.0, 1,000 classes) for a square image of `size` pixels.
// Weights and image are seeded random numbers: the work is that of the real
// network, but the answer means nothing.
Model MakeMobileNetV2(int64_t size);

// y = neg(0); while (y < 100) y += 10; z = cos(y), on every element.
Model MakeWhileLoop();

}  // namespace ringtrace::demo

#endif  // RINGTRACE_TOOLS_DEMO_MODEL_H_
