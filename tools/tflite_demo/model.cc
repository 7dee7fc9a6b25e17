#include "tools/tflite_demo/model.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace ringtrace::tflite_demo {
namespace {

// Its destructor is inline in the real headers, so it is never destroyed.
const tflite::OpResolver& Resolver() {
  static const auto* const resolver =
      new tflite::ops::builtin::BuiltinOpResolver;
  return *reinterpret_cast<const tflite::OpResolver*>(resolver);
}

tflite::Subgraph& FirstSubgraph(const tflite::impl::Interpreter& interpreter) {
  return *static_cast<tflite::Subgraph*>(interpreter.context->subgraph);
}

}  // namespace

Model::Model(const std::string& path, bool xnnpack, int threads) : path_(path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": " + std::strerror(errno));
  file_.assign(std::istreambuf_iterator<char>(file), {});
  if (!tflite::Verify(file_.data(), file_.size(), Resolver(),
                      tflite::DefaultErrorReporter())) {
    throw std::runtime_error(path +
                             ": not a model that TensorFlow Lite 2.19 can run");
  }
  // A FlatBuffer begins with the offset of its root.
  uint32_t root = 0;
  std::memcpy(&root, file_.data(), sizeof(root));
  tflite::impl::InterpreterBuilder builder(
      reinterpret_cast<const tflite::Model*>(&file_[root]), Resolver(),
      tflite::DefaultErrorReporter(), nullptr, nullptr);
  std::unique_ptr<tflite::impl::Interpreter> made;
  Check(builder(&made, threads), "building an interpreter");
  interpreter_.reset(made.release());
  ReadPlan();

  // The input is what the first node that has more than weights reads.
  for (size_t i = 0; i < plan_.size() && input_ < 0; ++i) {
    const TfLiteIntArray& inputs =
        *node_and_registration(plan_[i])->first.inputs;
    const TfLiteTensor* const first =
        inputs.size > 0 ? tensor(inputs.data[0]) : nullptr;
    if (first != nullptr && first->allocation_type == kTfLiteArenaRw)
      input_ = inputs.data[0];
  }
  if (input_ < 0) throw std::runtime_error(path + ": the model has no input");
  if (xnnpack) return;
  // This resolver applies XNNPACK once, unasked.
  AllocateTensors();
  Check(interpreter_->RemoveAllDelegates(), "removing XNNPACK");
}

void Model::ResizeInput(const std::vector<int>& dims) {
  Check(interpreter_->ResizeInputTensor(input_, dims), "resizing the input");
}

void Model::AllocateTensors() {
  Check(interpreter_->AllocateTensors(), "allocating tensors");
  ReadPlan();
  const TfLiteTensor& input = *tensor(input_);
  std::memset(input.data.raw, 0, input.bytes);
  if (input.type != kTfLiteFloat32) return;
  for (size_t i = 0; i < input.bytes / sizeof(float); ++i) {
    input.data.f[i] = static_cast<float>(i * 37 % 256) / 256;
  }
}

void Model::Invoke() { Check(interpreter_->Invoke(), "running the model"); }

const Model::Node* Model::node_and_registration(int index) const {
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  if (index >= 0)
    FirstSubgraph(*interpreter_)
        .GetNodeAndRegistration(index, &node, &registration);
  return reinterpret_cast<const Node*>(
      node);  // The library keeps them in pairs.
}

const TfLiteTensor* Model::tensor(int index) const {
  const TfLiteContext& context = *interpreter_->context;
  return index >= 0 && static_cast<size_t>(index) < context.tensors_size
             ? &context.tensors[index]
             : nullptr;
}

void Model::Destroy::operator()(tflite::impl::Interpreter* interpreter) const {
  interpreter->~Interpreter();
  ::operator delete(interpreter);
}

void Model::ReadPlan() {
  TfLiteIntArray* plan = nullptr;
  Check(FirstSubgraph(*interpreter_).GetExecutionPlan(&plan),
        "reading the execution plan");
  plan_.assign(plan->data, plan->data + plan->size);
}

void Model::Check(TfLiteStatus status, const char* what) const {
  if (status != kTfLiteOk)
    throw std::runtime_error(path_ + ": TensorFlow Lite failed in " + what);
}

}  // namespace ringtrace::tflite_demo
