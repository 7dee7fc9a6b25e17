// Runs Silero VAD, with each session on a thread of its own.
//
//   onnxruntime_app MODEL RUNS SESSIONS [WORD...]
//
// It prints a stopwatch of each session's runs and of the whole job, and a
// checksum of the results. The words are:
//
//   bytes     Load the model from memory.
//   binding   Run with an IoBinding.
//   async     Run asynchronously.
//   options   Run with RunOptions, which terminate the third run.
//   profile   Turn on the runtime's own profiler.
//   shared    All threads run one session.
//   leak      Never release a session.
//   fork      Fork after the runs, and do as many in the child.
//   batches   Give every other run a batch of 16, and print each run's time.

#include <onnxruntime/core/session/onnxruntime_c_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <iterator>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace {

const OrtApi* api;
OrtAllocator* allocator;
std::set<std::string> words;

bool Has(const char* word) { return words.count(word) != 0; }

void Check(OrtStatus* status) {
  if (status == nullptr) return;
  std::printf("error %s\n", api->GetErrorMessage(status));
  std::exit(3);
}

double NowUs() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(now).count();
}

template <typename Number>
Number* DataOf(OrtValue* value) {
  void* data = nullptr;
  Check(api->GetTensorMutableData(value, &data));
  return static_cast<Number*>(data);
}

OrtValue* NewTensor(const std::vector<int64_t>& shape,
                    ONNXTensorElementDataType type) {
  OrtValue* value = nullptr;
  Check(api->CreateTensorAsOrtValue(allocator, shape.data(), shape.size(), type,
                                    &value));
  return value;
}

OrtSession* Load(OrtEnv* env, const char* path) {
  OrtSessionOptions* options = nullptr;
  Check(api->CreateSessionOptions(&options));
  Check(api->SetIntraOpNumThreads(options, Has("async") ? 2 : 1));
  Check(api->AddSessionConfigEntry(options, "session.intra_op.allow_spinning",
                                   "0"));
  if (Has("profile")) Check(api->EnableProfiling(options, "own"));
  OrtSession* session = nullptr;
  if (Has("bytes")) {
    std::ifstream file(path, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    Check(api->CreateSessionFromArray(env, bytes.data(), bytes.size(), options,
                                      &session));
  } else {
    Check(api->CreateSession(env, path, options, &session));
  }
  api->ReleaseSessionOptions(options);
  return session;
}

OrtStatus* RunOnce(OrtSession* session, const OrtRunOptions* options,
                   OrtValue** in, OrtValue** out) {
  const char* const in_names[] = {"input", "state", "sr"};
  const char* const out_names[] = {"output", "stateN"};
  if (Has("async")) {
    std::promise<OrtStatus*> result;
    const auto done = [](void* data, OrtValue**, size_t, OrtStatus* status) {
      auto own = std::move(*static_cast<std::promise<OrtStatus*>*>(data));
      own.set_value(status);
    };
    std::future<OrtStatus*> status = result.get_future();
    Check(api->RunAsync(session, options, in_names, in, 3, out_names, 2, out,
                        done, &result));
    return status.get();
  }
  if (!Has("binding"))
    return api->Run(session, options, in_names, in, 3, out_names, 2, out);
  OrtIoBinding* binding = nullptr;
  Check(api->CreateIoBinding(session, &binding));
  for (int i = 0; i < 3; ++i)
    Check(api->BindInput(binding, in_names[i], in[i]));
  for (int i = 0; i < 2; ++i)
    Check(api->BindOutput(binding, out_names[i], out[i]));
  OrtStatus* const status = api->RunWithBinding(session, options, binding);
  api->ReleaseIoBinding(binding);
  return status;
}

struct Result {
  double us = 0;
  uint64_t checksum = 0;
};

Result Work(OrtSession* session, int runs) {
  constexpr auto kFloat = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  constexpr size_t kStateBytes = sizeof(float) * 2 * 128;
  // For each size of batch, three inputs and two outputs.
  std::vector<OrtValue*> values;
  for (const int64_t batch : {1, 16}) {
    values.push_back(NewTensor({batch, 576}, kFloat));
    std::fill_n(DataOf<float>(values.back()), batch * 576, 0.0F);
    values.push_back(NewTensor({2, batch, 128}, kFloat));
    std::fill_n(DataOf<float>(values.back()), batch * 256, 0.0F);
    values.push_back(NewTensor({}, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64));
    *DataOf<int64_t>(values.back()) = 16000;
    values.push_back(NewTensor({batch, 1}, kFloat));
    values.push_back(NewTensor({2, batch, 128}, kFloat));
  }
  OrtRunOptions* options = nullptr;
  if (Has("options")) {
    Check(api->CreateRunOptions(&options));
    Check(api->RunOptionsSetRunTag(options, "its tag"));
    Check(api->AddRunConfigEntry(options, "its key", "its value"));
  }

  Result result;
  for (int run = 0; run < runs; ++run) {
    OrtValue** const in = &values[Has("batches") && run % 2 == 1 ? 5 : 0];
    OrtValue** const out = in + 3;
    float* const sound = DataOf<float>(in[0]);
    for (int i = 0; i < 576; ++i)
      sound[i] = static_cast<float>((i * 7 + run) % 64) / 64 - 0.5F;
    const bool terminates = options != nullptr && run == 2;
    if (terminates) Check(api->RunOptionsSetTerminate(options));
    const double begin_us = NowUs();
    OrtStatus* const status = RunOnce(session, options, in, out);
    const double us = NowUs() - begin_us;
    result.us += us;
    if (Has("batches")) std::printf("run_us %f\n", us);
    if (terminates) {
      std::printf("terminated %d\n", status != nullptr ? 1 : 0);
      api->ReleaseStatus(status);
      Check(api->RunOptionsUnsetTerminate(options));
      continue;
    }
    Check(status);
    result.checksum = result.checksum * 31 + *DataOf<uint32_t>(out[0]);
    std::memcpy(DataOf<float>(in[1]), DataOf<float>(out[1]), kStateBytes);
  }
  api->ReleaseRunOptions(options);
  for (OrtValue* const value : values) api->ReleaseValue(value);
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::puts("usage: onnxruntime_app MODEL RUNS SESSIONS [WORD...]");
    return 2;
  }
  const double begin_us = NowUs();
  const int runs = std::stoi(argv[2]);
  const size_t count = std::stoul(argv[3]);
  words.insert(argv + 4, argv + argc);
  api = OrtGetApiBase()->GetApi(16);
  OrtEnv* env = nullptr;
  Check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "app", &env));
  Check(api->GetAllocatorWithDefaultOptions(&allocator));
  std::vector<OrtSession*> sessions(Has("shared") ? 1 : count);
  for (OrtSession*& session : sessions) session = Load(env, argv[1]);

  std::vector<Result> results(count);
  std::vector<std::thread> threads;
  const auto work = [&](size_t i) {
    results[i] = Work(sessions[i % sessions.size()], runs);
  };
  for (size_t i = 1; i < count; ++i) threads.emplace_back(work, i);
  work(0);
  for (std::thread& thread : threads) thread.join();
  if (Has("fork")) {
    if (fork() == 0) {
      work(0);
      std::exit(0);
    }
    wait(nullptr);
  }

  uint64_t checksum = 0;
  for (size_t i = 0; i < count; ++i) {
    std::printf("session_us %.0f\n", results[i].us);
    checksum += results[i].checksum;
  }
  for (OrtSession* const session : sessions) {
    char* path = nullptr;
    Check(api->SessionEndProfiling(session, allocator, &path));
    std::printf("profile '%s'\n", path);
    allocator->Free(allocator, path);
    if (!Has("leak")) api->ReleaseSession(session);
  }
  if (!Has("leak")) api->ReleaseEnv(env);
  std::printf("job_us %.0f\nchecksum %016" PRIx64 "\n", NowUs() - begin_us,
              checksum);
}
