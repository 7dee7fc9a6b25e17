// Runs each model on a thread of its own, and prints for each a line of JSON:
// each run by a stopwatch, a checksum of its results, and what its own profiler
// has heard.
//
//   tflite_app RUNS STEP[,STEP...] FILE...
//
// The steps are those that Run asks for, or "plain".

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "tools/tflite_demo/tflite_abi.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is TensorFlow Lite's.
extern "C" TfLiteDelegate* TfLiteXNNPackDelegateCreate(const void* options);

namespace {

using tflite::impl::Interpreter;

void Check(bool ok) {
  if (!ok) std::abort();
}

void Mix(uint64_t& sum, const void* data, size_t size) {
  for (size_t i = 0; i < size; ++i)
    sum = sum * 1099511628211 + static_cast<const unsigned char*>(data)[i];
}

// Sums up its events, and the order of their ends.
class OwnProfiler final : public tflite::Profiler {
 public:
  explicit OwnProfiler(uint64_t& sum) : sum_(sum) {}

  uint32_t BeginEvent(const char* tag, EventType, int64_t node,
                      int64_t) override {
    Mix(sum_, tag, std::strlen(tag));
    Mix(sum_, &node, sizeof(node));
    return ++handle_;
  }
  void EndEvent(uint32_t handle) override {
    Mix(sum_, &handle, sizeof(handle));
  }
  void EndEvent(uint32_t handle, int64_t, int64_t) override {
    EndEvent(handle);
  }
  void AddEvent(const char* tag, EventType, uint64_t, int64_t,
                int64_t) override {
    Mix(sum_, tag, std::strlen(tag));
  }

 private:
  uint64_t& sum_;
  uint32_t handle_ = 1000;
};

const tflite::Model* Map(const char* path) {
  const int file = open(path, O_RDONLY);
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* const data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  Check(data != MAP_FAILED);
  // A FlatBuffer begins with the offset of its root.
  return reinterpret_cast<const tflite::Model*>(static_cast<char*>(data) +
                                                *static_cast<uint32_t*>(data));
}

std::string Run(int runs, const std::string& steps, const char* path) {
  const auto has = [&steps](const std::string& step) {
    return ("," + steps + ",").find("," + step + ",") != std::string::npos;
  };
  static const auto* const resolver =
      new tflite::ops::builtin::BuiltinOpResolver;
  tflite::impl::InterpreterBuilder builder(
      Map(path), *reinterpret_cast<const tflite::OpResolver*>(resolver),
      tflite::DefaultErrorReporter(), nullptr, nullptr);
  if (has("add-delegate"))
    builder.AddDelegate(TfLiteXNNPackDelegateCreate(nullptr));
  std::unique_ptr<Interpreter> made;
  Check(builder(&made, 1) == kTfLiteOk);
  Interpreter& interpreter = *made.release();

  uint64_t events = 0;
  OwnProfiler profiler(events);
  if (has("set-null")) interpreter.SetProfiler(nullptr);
  if (has("set")) interpreter.SetProfiler(&profiler);
  if (has("set-owned"))
    interpreter.SetProfiler(std::make_unique<OwnProfiler>(events));
  if (has("add")) interpreter.AddProfiler(&profiler);
  if (has("add-owned"))
    interpreter.AddProfiler(std::make_unique<OwnProfiler>(events));
  Check(interpreter.AllocateTensors() == kTfLiteOk);
  if (has("no-xnnpack")) {
    Check(interpreter.RemoveAllDelegates() == kTfLiteOk);
    Check(interpreter.AllocateTensors() == kTfLiteOk);
  }
  auto* const runner =
      has("signature") ? interpreter.GetSignatureRunner("loop") : nullptr;

  // Each model here has its input first.
  const TfLiteContext& context = *interpreter.context;
  const TfLiteIntArray& dims = *context.tensors[0].dims;
  const std::vector<int> sizes[] = {
      {dims.data, dims.data + dims.size},
      dims.size == 4 ? std::vector{1, 96, 96, 3} : std::vector{2, 8}};
  std::string times;
  for (int run = 0; run < runs; ++run) {
    if (has("resize")) {
      Check(interpreter.ResizeInputTensor(0, sizes[run % 2]) == kTfLiteOk);
      Check(interpreter.AllocateTensors() == kTfLiteOk);
    }
    const TfLiteTensor& input = context.tensors[0];
    for (size_t i = 0; i < input.bytes / sizeof(float); ++i)
      input.data.f[i] = static_cast<float>(i * 37 % 256) / 256;
    const auto begin = std::chrono::steady_clock::now();
    Check((runner ? runner->Invoke() : interpreter.Invoke()) == kTfLiteOk);
    const std::chrono::duration<double, std::micro> time =
        std::chrono::steady_clock::now() - begin;
    times += (run > 0 ? ", " : "") + std::to_string(time.count());
  }
  uint64_t results = 0;
  for (size_t i = 0; i < context.tensors_size; ++i) {
    const TfLiteTensor& tensor = context.tensors[i];
    const std::string name = tensor.name != nullptr ? tensor.name : "";
    if (name == "regressors" || name == "Identity")
      Mix(results, tensor.data.raw, tensor.bytes);
  }
  Check(results != 0);
  const bool has_profiler = interpreter.GetProfiler() != nullptr;
  interpreter.~Interpreter();
  ::operator delete(&interpreter);  // Without a size, which is not known here.
  return "{\"us\": [" + times + "], \"results\": " + std::to_string(results) +
         ", \"events\": " + std::to_string(events) +
         ", \"has_profiler\": " + (has_profiler ? "true}" : "false}");
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::future<std::string>> lines;
  for (int i = 3; i < argc; ++i) {
    lines.push_back(std::async(std::launch::async, Run, std::atoi(argv[1]),
                               argv[2], argv[i]));
  }
  for (auto& line : lines) std::puts(line.get().c_str());
}
