#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_LOCK_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_LOCK_H_

#include <pthread.h>

#include <mutex>

namespace ringtrace::attach::onnx {

// For all that is rare and brief. It is one lock, so that a fork can wait for
// it and never leaves it held.
inline std::mutex& TheLock() {
  static std::mutex lock;
  [[maybe_unused]] static const int once = pthread_atfork(
      [] { lock.lock(); }, [] { lock.unlock(); }, [] { lock.unlock(); });
  return lock;
}

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_LOCK_H_
