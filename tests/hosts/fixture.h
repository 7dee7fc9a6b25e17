// Runs hosts in a folder of their own, and reads the outputs there.

#ifndef RINGTRACE_TESTS_HOSTS_FIXTURE_H_
#define RINGTRACE_TESTS_HOSTS_FIXTURE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/hosts/scale.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/read_markdown.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {

using Words = std::vector<std::string>;
using Counts = std::map<std::string, int64_t>;

// `native`, or `reduced` under a sanitizer or an emulator.
int Scaled(int native, int reduced);

// What the host told under `key`.
std::string Told(const Finished& host, const std::string& key);
int64_t ToldNumber(const Finished& host, const std::string& key);

// Expects that stderr is one line of ringtrace's, and that it has `text`.
void ExpectOneLine(const Finished& host, const std::string& text);

// A Chrome trace. Reading it checks that the slices of each track nest.
struct Timeline {
  explicit Timeline(const std::string& path);

  int64_t Count(const std::string& name) const;
  Json Only(const std::string& name) const;

  Json json;
  bool complete = false;
  Counts events;  // The host's whole spans and instants, by name.
  Counts faults;  // Those that are not 0, but for waits.
};

class HostTest : public ::testing::Test {
 protected:
  // With RINGTRACE_OUTPUT=p, unless `environment_` has been changed.
  Command Program(Words words) const;
  Command Scenario(Words words) const;

  // These expect the host's own status, and RunQuietly an empty stderr.
  static Finished Run(const Command& command);
  static Finished RunQuietly(const Command& command);

  // Expects that all three outputs are valid and final.
  Timeline Outputs(const std::string& prefix = "p") const;
  // How often the scope "work" is counted in p.table.md.
  int64_t WorkInReport() const;

  TempDir dir_;
  std::map<std::string, std::string> environment_ = {{"RINGTRACE_OUTPUT", "p"}};
};

class HostTestWithCommand : public HostTest {
 protected:
  void SetUp() override;

  // Expects that it succeeds, and returns what it printed.
  std::string Ringtrace(Words words) const;
  Json Report(const std::string& file = "p.rtrace") const;
};

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_HOSTS_FIXTURE_H_
