// The little that we use of ONNX Runtime's C interface. That is one table of
// functions, to which releases only add, so a function keeps its index.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_ABI_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_ABI_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace ringtrace::attach::onnx {

struct Env;
struct Error;  // A null pointer is success.
struct OrtSession;
struct RunOptions;
struct SessionOptions;
struct ShapeInfo;

using Table = void* const*;

struct ApiBase {
  Table (*table)(uint32_t version);  // Null if the version is too new.
  const char* (*release)();          // Such as "1.24.2".
};

// One copy of the runtime.
struct Runtime {
  Table table;
  const char* release;
  int minor;
};

// By default, for a text that is then ours to pass to `free`.
struct Allocator {
  uint32_t version = 1;
  void* (*allocate)(Allocator*, size_t) = [](Allocator*, size_t size) {
    return std::malloc(size);
  };
};

using Names = const char* const*;
using Values = const void* const*;
using Done = void (*)(void* data, void** outputs, size_t count, Error*);

template <typename Signature>
struct Entry {
  using Function = Signature;

  Signature* In(Table table) const {
    return reinterpret_cast<Signature*>(table[index]);
  }

  size_t index;
  int since = 0;  // The first release 1.N that has it.
};

// clang-format off
inline constexpr Entry<Error*(int, const char*, Env**)> kCreateEnv{3};
inline constexpr Entry<void(Env*)> kReleaseEnv{92};
inline constexpr Entry<void(Error*)> kReleaseError{93};
inline constexpr Entry<void(void*)> kReleaseValue{96};

inline constexpr Entry<Error*(const Env*, const char*, const SessionOptions*, OrtSession**)> kCreateFromFile{7};
inline constexpr Entry<Error*(const Env*, const void*, size_t, const SessionOptions*, OrtSession**)> kCreateFromBytes{8};
inline constexpr Entry<Error*(const Env*, const char*, const SessionOptions*, void*, OrtSession**)> kCreateFromFileAndWeights{168, 8};
inline constexpr Entry<Error*(const Env*, const void*, size_t, const SessionOptions*, void*, OrtSession**)> kCreateFromBytesAndWeights{169, 8};
inline constexpr Entry<void(OrtSession*)> kReleaseSession{95};
inline constexpr Entry<Error*(OrtSession*, Allocator*, char**)> kEndProfiling{110};
inline constexpr Entry<Error*(const OrtSession*, uint64_t*)> kProfilingStart{146, 6};

inline constexpr Entry<Error*(const OrtSession*, size_t*)> kCountInputs{30};
inline constexpr Entry<Error*(const OrtSession*, size_t, Allocator*, char**)> kGetInputName{36};
inline constexpr Entry<Error*(const void*, int*)> kHasValue{192, 10};
inline constexpr Entry<Error*(const void*, int*)> kIsTensor{50};
inline constexpr Entry<Error*(const void*, ShapeInfo**)> kGetShapeInfo{65};
inline constexpr Entry<Error*(const ShapeInfo*, size_t*)> kGetRank{61};
inline constexpr Entry<Error*(const ShapeInfo*, int64_t*, size_t)> kGetSizes{62};
inline constexpr Entry<void(ShapeInfo*)> kReleaseShapeInfo{99};

inline constexpr Entry<Error*(void*, const char*, const void*)> kBindInput{136, 5};
inline constexpr Entry<void(void*)> kReleaseBinding{135, 5};

inline constexpr Entry<Error*(OrtSession*, const RunOptions*, Names, Values, size_t, Names, size_t, void**)> kRun{9};
inline constexpr Entry<Error*(OrtSession*, const RunOptions*, const void*)> kRunWithBinding{133, 5};
inline constexpr Entry<Error*(OrtSession*, const RunOptions*, Names, Values, size_t, Names, size_t, void**, Done, void*)> kRunAsync{260, 16};

inline constexpr Entry<Error*(SessionOptions**)> kCreateSessionOptions{10};
inline constexpr Entry<Error*(const SessionOptions*, SessionOptions**)> kCloneSessionOptions{12};
inline constexpr Entry<Error*(SessionOptions*, const char*)> kEnableProfiling{14};
inline constexpr Entry<Error*(SessionOptions*)> kDisableProfiling{15};
inline constexpr Entry<Error*(SessionOptions*, int)> kSetSessionSeverity{22};
inline constexpr Entry<Error*(SessionOptions*, int)> kSetThreads{24};
inline constexpr Entry<Error*(SessionOptions*, void*)> kAddCustomOps{28};
inline constexpr Entry<Error*(SessionOptions*, const char*, void**)> kLoadCustomOps{29};
inline constexpr Entry<Error*(SessionOptions*)> kEnableExtensionOps{175, 9};
inline constexpr Entry<Error*(SessionOptions*, const char*)> kLoadCustomOpsV2{228, 14};
inline constexpr Entry<Error*(SessionOptions*, const char*)> kCallForCustomOps{229, 14};
inline constexpr Entry<void(SessionOptions*)> kReleaseSessionOptions{100};

inline constexpr Entry<Error*(RunOptions**)> kCreateRunOptions{39};
inline constexpr Entry<Error*(RunOptions*, int)> kSetVerbosity{40};
inline constexpr Entry<Error*(RunOptions*, int)> kSetSeverity{41};
inline constexpr Entry<Error*(RunOptions*, const char*)> kSetTag{42};
inline constexpr Entry<Error*(const RunOptions*, int*)> kGetVerbosity{43};
inline constexpr Entry<Error*(const RunOptions*, int*)> kGetSeverity{44};
inline constexpr Entry<Error*(const RunOptions*, const char**)> kGetTag{45};
inline constexpr Entry<Error*(RunOptions*)> kSetTerminate{46};
inline constexpr Entry<Error*(RunOptions*)> kUnsetTerminate{47};
inline constexpr Entry<Error*(RunOptions*, const char*, const char*)> kAddRunConfig{165, 8};
inline constexpr Entry<Error*(RunOptions*, const void*)> kAddLoraAdapter{283, 20};
inline constexpr Entry<void(RunOptions*, void*)> kSetStream{413, 24};
inline constexpr Entry<Error*(RunOptions*, const char*)> kEnableRunProfiling{415, 25};
inline constexpr Entry<Error*(RunOptions*)> kDisableRunProfiling{416, 25};
inline constexpr Entry<void(RunOptions*)> kReleaseRunOptions{97};
// clang-format on

// Calls a function for our own sake. Returns whether it succeeded.
template <typename Signature, typename... Arguments>
bool Try(Table table, Entry<Signature> entry, Arguments... arguments) {
  Error* const error = entry.In(table)(arguments...);
  if (error != nullptr) kReleaseError.In(table)(error);
  return error == nullptr;
}

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_ABI_H_
