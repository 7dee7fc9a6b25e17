// A WriterFixture for tests of the files themselves.

#ifndef RINGTRACE_TESTS_WRITERS_FILE_FILES_FIXTURE_H_
#define RINGTRACE_TESTS_WRITERS_FILE_FILES_FIXTURE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/writers/writer_fixture.h"

namespace ringtrace::internal {

class Files : public WriterFixture {
 protected:
  std::string ChromePath() const { return dir_.Path("p.chrome.json"); }
  std::string Failure(const std::string& name, const std::string& cause) const {
    return absl::StrCat("cannot write ", dir_.Path(name), ": ", cause);
  }
  // About 1 KB each.
  void AddLongSpans(int count) {
    const SpanEvent span = ScopeSpan(std::string(1000, 'x'), 0, 1000);
    for (int i = 0; i < count; ++i) Add(span);
  }
  // Our descriptors, as a daemon's start-up would find them.
  std::vector<int> OurDescriptors() const {
    std::vector<int> fds;
    const std::string folder = std::filesystem::canonical(dir_.path());
    for (int fd = 0; fd < 1024; ++fd) {
      std::error_code closed;
      const std::string target = std::filesystem::read_symlink(
          absl::StrCat("/proc/self/fd/", fd), closed);
      if (absl::StartsWith(target, folder)) fds.push_back(fd);
    }
    return fds;
  }
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_WRITERS_FILE_FILES_FIXTURE_H_
