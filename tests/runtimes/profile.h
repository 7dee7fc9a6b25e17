// Records a test's own process, and reads the result as a user does.

#ifndef RINGTRACE_TESTS_RUNTIMES_PROFILE_H_
#define RINGTRACE_TESTS_RUNTIMES_PROFILE_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "ringtrace/control.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {

// The cycle counter is mapped to a stopwatch's clock no worse than by this
// factor.
inline constexpr double kClockSlack = 1.005;

// The microseconds that `work` takes.
template <typename Work>
double Stopwatch(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now() - begin)
      .count();
}

// "[1,2] [3]", or "null".
inline std::string ShapesOf(const Json& shapes) {
  if (shapes.type == Json::Type::kNull) return "null";
  std::string text;
  for (const Json& shape : shapes.items) {
    text += text.empty() ? "[" : " [";
    for (const Json& size : shape.items)
      text += (text.back() == '[' ? "" : ",") + std::to_string(size.integer);
    text += "]";
  }
  return text;
}

inline bool IsNull(const Json& value) {
  return value.type == Json::Type::kNull;
}

inline double Sum(const std::vector<Json>& rows, const std::string& key) {
  double sum = 0;
  for (const Json& row : rows) sum += row[key].number;
  return sum;
}

// Fails the test unless just one of `rows` has that text.
inline Json Only(const std::vector<Json>& rows, const std::string& key,
                 const std::string& text) {
  Json list;
  list.items = rows;
  const std::vector<Json> found = list.Where(key, text);
  EXPECT_EQ(found.size(), 1U) << key << " " << text;
  return found.empty() ? Json() : found[0];
}

class Profile : public testing::Test {
 protected:
  ~Profile() override { Stop(); }

  void Record(Options options = {}) {
    options.output = dir_.Path("p");
    options.formats = "capture,chrome,perfetto";
    options.overflow = "block";
    const Result result = Start(options);
    ASSERT_TRUE(result.ok) << result.message;
  }

  Finished Ringtrace(std::vector<std::string> words) const {
    words.insert(words.begin(), RINGTRACE_CLI_PATH);
    Command command(words);
    command.directory = dir_.path();
    Finished finished = RunChild(command);
    EXPECT_EQ(finished.status, 0) << finished;
    return finished;
  }

  // Ends the recording.
  Json Report(const std::string& file = "p.rtrace") const {
    Stop();
    return ParseJson(Ringtrace({"report", "--format", "json", file}).out);
  }

  static std::string ModelPath(const std::string& file) {
    return RUNTIMES "/models/" + file;
  }

  TempDir dir_;
};

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_RUNTIMES_PROFILE_H_
