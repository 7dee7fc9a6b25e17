// A model in TensorFlow Lite. It has those methods of
// tflite::Interpreter that the demo and the adapter call, which the real
// headers define inline. It shows only the first subgraph. Failures are thrown
// as std::runtime_error.

#ifndef RINGTRACE_TOOLS_TFLITE_DEMO_MODEL_H_
#define RINGTRACE_TOOLS_TFLITE_DEMO_MODEL_H_

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tools/tflite_demo/tflite_abi.h"

namespace ringtrace::tflite_demo {

class Model {
 public:
  using Node = std::pair<TfLiteNode, TfLiteRegistration>;

  Model(const std::string& path, bool xnnpack, int threads = 1);

  void SetProfiler(tflite::Profiler* profiler) {
    interpreter_->SetProfiler(profiler);
  }
  // AllocateTensors must follow.
  void ResizeInput(const std::vector<int>& dims);
  // It applies XNNPACK, and fills the input with a fixed pattern.
  void AllocateTensors();
  void Invoke();

  const Model* subgraph(int index) const { return index == 0 ? this : nullptr; }
  std::array<int, 1> inputs() const { return {input_}; }
  const std::vector<int>& execution_plan() const { return plan_; }
  const Node* node_and_registration(int index) const;
  const TfLiteTensor* tensor(int index) const;

 private:
  // Deleted without a size, which is not known here.
  struct Destroy {
    void operator()(tflite::impl::Interpreter* interpreter) const;
  };

  void ReadPlan();
  void Check(TfLiteStatus status, const char* what) const;

  std::string path_;
  std::vector<char> file_;
  std::unique_ptr<tflite::impl::Interpreter, Destroy> interpreter_;
  std::vector<int> plan_;
  int input_ = -1;
};

}  // namespace ringtrace::tflite_demo

#endif  // RINGTRACE_TOOLS_TFLITE_DEMO_MODEL_H_
