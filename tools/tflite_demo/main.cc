// Runs models in TensorFlow Lite side by side, each on a thread of its own.
//
//   RINGTRACE_OUTPUT=trace ringtrace_tflite_demo face=face.tflite
//   hand=hand.tflite

#include <chrono>
#include <cstdio>
#include <deque>
#include <exception>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "ringtrace/adapters/tflite.h"
#include "tools/tflite_demo/model.h"

namespace ringtrace::tflite_demo {
namespace {

constexpr char kUsage[] =
    "usage: ringtrace_tflite_demo [--runs N] [--no-xnnpack] NAME=FILE...";

struct ProfiledModel {
  // The three lines that a program of your own needs.
  ProfiledModel(const std::string& model_name, const std::string& path,
                bool xnnpack)
      : name(model_name),
        interpreter(path, xnnpack),
        profiler(model_name, interpreter) {
    interpreter.SetProfiler(&profiler);
    interpreter.AllocateTensors();
  }

  // The mean microseconds of `runs` runs, after one to warm up.
  double Time(int runs) {
    interpreter.Invoke();
    const auto begin = std::chrono::steady_clock::now();
    for (int i = 0; i < runs; ++i) interpreter.Invoke();
    const std::chrono::duration<double, std::micro> time =
        std::chrono::steady_clock::now() - begin;
    return time.count() / runs;
  }

  std::string name;
  Model interpreter;
  TfLiteProfiler<tflite::Profiler> profiler;
};

void Main(const std::vector<std::string>& words) {
  int runs = 100;
  bool xnnpack = true;
  std::vector<std::string> named_files;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--no-xnnpack") {
      xnnpack = false;
    } else if (words[i] == "--runs") {
      if (++i == words.size() || !absl::SimpleAtoi(words[i], &runs) ||
          runs < 1) {
        throw std::runtime_error("--runs needs a whole number above 0");
      }
    } else if (words[i][0] != '-' && words[i].find('=') != std::string::npos) {
      named_files.push_back(words[i]);
    } else {
      throw std::runtime_error("'" + words[i] + "' is not understood\n" +
                               kUsage);
    }
  }
  if (named_files.empty()) throw std::runtime_error(kUsage);

  std::deque<ProfiledModel> models;
  for (const std::string& word : named_files) {
    const size_t equals = word.find('=');
    models.emplace_back(word.substr(0, equals), word.substr(equals + 1),
                        xnnpack);
  }
  std::vector<std::future<double>> means;
  means.reserve(models.size());
  for (ProfiledModel& model : models) {
    means.push_back(
        std::async(std::launch::async, &ProfiledModel::Time, &model, runs));
  }
  for (size_t i = 0; i < models.size(); ++i) {
    std::printf("%s: %d runs of %.0f us each, by a stopwatch\n",
                models[i].name.c_str(), runs, means[i].get());
  }
}

}  // namespace
}  // namespace ringtrace::tflite_demo

int main(int argc, char** argv) {
  try {
    ringtrace::tflite_demo::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ringtrace_tflite_demo: %s\n", error.what());
    return 2;
  }
}
