#include "writers/text/cell.h"

#include <sys/resource.h>

#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/child_process.h"

namespace ringtrace::internal {
namespace {

void CopyWithoutMemory() {
  const std::vector<Cell> cells(1,
                                Cell::Text(std::string(size_t{80} << 20, 'x')));
  const rlimit none = {};
  setrlimit(RLIMIT_AS, &none);
  try {
    std::exit(std::vector<Cell>(cells).empty() ? 2 : 1);
  } catch (const std::bad_alloc&) {
    std::_Exit(0);
  }
}

TEST(CellDeathTest, ACopyThatRunsOutOfMemoryOnlyThrows) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer ends the program when memory runs out";
#endif
  if (test::Emulated()) GTEST_SKIP() << "qemu ignores the limit on memory";
  EXPECT_EXIT(CopyWithoutMemory(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace ringtrace::internal
