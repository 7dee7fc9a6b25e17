// Page faults and crowded cores, on purpose.

#ifndef RINGTRACE_BENCH_PAGES_H_
#define RINGTRACE_BENCH_PAGES_H_

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

namespace ringtrace::bench {

class Pages {
 public:
  explicit Pages(size_t count)
      : bytes_(count * page_),
        memory_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) std::abort();
    madvise(memory_, bytes_, MADV_NOHUGEPAGE);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(memory_, bytes_); }

  char* data() const { return static_cast<char*>(memory_); }
  size_t bytes() const { return bytes_; }

  // One fault for each page, unless it was touched since the last Forget.
  void Touch() const {
    for (size_t i = 0; i < bytes_; i += page_) {
      static_cast<volatile char*>(memory_)[i] = 1;
    }
  }
  void Forget() const { madvise(memory_, bytes_, MADV_DONTNEED); }

 private:
  const size_t page_ = static_cast<size_t>(getpagesize());
  const size_t bytes_;
  void* const memory_;
};

// Keeps the calling thread, and those that it starts, on the first core that
// the main thread may use.
inline void PinToFirstCore() {
  cpu_set_t cores = {};
  sched_getaffinity(getpid(), sizeof(cores), &cores);
  size_t first = 0;
  while (CPU_ISSET(first, &cores) == 0) ++first;
  cores = {};
  CPU_SET(first, &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

}  // namespace ringtrace::bench

#endif  // RINGTRACE_BENCH_PAGES_H_
