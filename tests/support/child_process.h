// Runs a program as a child process.
//
//   Command command({MY_HOST_PATH, "fork"});
//   command.environment["RINGTRACE_OUTPUT"] = dir.Path("p");
//   const Finished host = RunChild(command);
//   EXPECT_EQ(host.status, 0) << host;

#ifndef RINGTRACE_TESTS_SUPPORT_CHILD_PROCESS_H_
#define RINGTRACE_TESTS_SUPPORT_CHILD_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <iosfwd>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace ringtrace::test {

// Whether the tests, and the programs that they build, run under qemu.
inline bool Emulated() {
  const std::vector<std::string> emulator = RINGTRACE_TEST_EMULATOR;
  return !emulator.empty();
}

struct Command {
  explicit Command(std::vector<std::string> words)
      : arguments(std::move(words)) {}

  // The program first. A name without a slash is looked up in PATH.
  std::vector<std::string> arguments;
  // Added to the test's own, from which ringtrace's variables are left out.
  std::map<std::string, std::string> environment;
  std::string directory;  // By default the test's own.
  // A tool of the build machine, which needs no emulator in a cross build.
  bool native = false;
  // After this long it is killed, with all that it started, and the test fails.
  std::chrono::seconds timeout{120};
};

struct Finished {
  int status = -1;  // As a shell has it: the exit code, or 128 + the signal.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Finished& finished);

// A child in a process group of its own, with default signal handling and no
// descriptor but its three pipes. The destructor kills one that still runs.
class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  // Waits until its stdout contains `text`. False if it never does.
  bool AwaitOutput(const std::string& text);
  // Writes to its stdin. Only what fits a pipe, and only while it runs.
  void Send(const std::string& text) const;
  void Signal(int signal) const;
  // Closes its stdin, then waits for its end and the end of its output, which
  // its own children may hold open.
  Finished Wait();

 private:
  // Takes in some output. False at the end of it, or when the time is up.
  bool Collect();
  bool TimeIsUp() const;

  std::string name_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t pid_ = -1;
  bool running_ = false;
  int pipes_[3] = {-1, -1, -1};  // Our ends of its stdin, stdout and stderr.
  Finished finished_;
};

Finished RunChild(const Command& command);

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_SUPPORT_CHILD_PROCESS_H_
