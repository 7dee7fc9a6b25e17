#include "tests/support/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ostream>
#include <system_error>

#include "gtest/gtest.h"

namespace ringtrace::test {
namespace {

std::vector<std::string> ChildEnvironment(const Command& command) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (name.rfind("RINGTRACE_", 0) != 0 && name != "TRACE_FILEPATH" &&
        name != "TRACING_MODE" && name != "WORKSPACE_DIR" &&
        command.environment.count(name) == 0) {
      entries.push_back(text);
    }
  }
  for (const auto& [name, value] : command.environment) {
    entries.emplace_back(name).append("=").append(value);
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// Returns an errno value.
int SpawnChild(const Command& command, const int (&ends)[3], pid_t& pid) {
  std::vector<std::string> words = RINGTRACE_TEST_EMULATOR;
  if (command.native) words.clear();
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> environment = ChildEnvironment(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) {
    posix_spawn_file_actions_adddup2(&actions, ends[fd], fd);
  }
  // What the test runner left open; a number that is not open is no error.
  constexpr int kInheritedBelow = 64;
  for (int fd = 3; fd < kInheritedBelow; ++fd) {
    posix_spawn_file_actions_addclose(&actions, fd);
  }
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid, words[0].c_str(), &actions, &attributes,
                                 NullTerminated(words).data(),
                                 NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void ClosePipeEnd(int& fd) {
  if (fd >= 0) close(std::exchange(fd, -1));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  constexpr size_t kShown = 8000;
  return stream << "status " << finished.status << "\nstdout:\n"
                << finished.out.substr(0, kShown) << "\nstderr:\n"
                << finished.err.substr(0, kShown);
}

ChildProcess::ChildProcess(const Command& command)
    : name_(command.arguments.at(0)),
      deadline_(std::chrono::steady_clock::now() + command.timeout) {
  int ends[3];
  for (int fd = 0; fd < 3; ++fd) {
    int pair[2] = {-1, -1};
    EXPECT_EQ(pipe2(pair, O_CLOEXEC), 0);
    ends[fd] = pair[fd == STDIN_FILENO ? 0 : 1];
    pipes_[fd] = pair[fd == STDIN_FILENO ? 1 : 0];
  }
  const int error = SpawnChild(command, ends, pid_);
  running_ = error == 0;
  EXPECT_TRUE(running_) << "cannot run " << name_ << ": "
                        << std::generic_category().message(error);
  for (int& end : ends) ClosePipeEnd(end);
}

ChildProcess::~ChildProcess() {
  if (running_) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (int& end : pipes_) ClosePipeEnd(end);
}

bool ChildProcess::AwaitOutput(const std::string& text) {
  while (finished_.out.find(text) == std::string::npos) {
    if (!Collect()) return false;
  }
  return true;
}

void ChildProcess::Send(const std::string& text) const {
  EXPECT_EQ(write(pipes_[STDIN_FILENO], text.data(), text.size()),
            static_cast<ssize_t>(text.size()));
}

void ChildProcess::Signal(int signal) const {
  if (running_) kill(pid_, signal);
}

Finished ChildProcess::Wait() {
  if (!running_) return finished_;
  ClosePipeEnd(pipes_[STDIN_FILENO]);
  while (Collect()) {
  }
  int status = 0;
  while (TimeIsUp() || waitpid(pid_, &status, WNOHANG) == 0) {
    if (TimeIsUp()) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, &status, 0);
      ADD_FAILURE() << name_ << " did not end in time";
      break;
    }
    poll(nullptr, 0, 1);
  }
  running_ = false;
  finished_.status =
      WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return finished_;
}

bool ChildProcess::Collect() {
  constexpr int kSliceMs = 100;
  if ((pipes_[1] < 0 && pipes_[2] < 0) || TimeIsUp()) return false;
  pollfd ready[] = {{pipes_[1], POLLIN, 0}, {pipes_[2], POLLIN, 0}};
  poll(ready, 2, kSliceMs);
  for (int i = 0; i < 2; ++i) {
    if (ready[i].revents == 0) continue;
    char bytes[16384];
    const ssize_t length = read(ready[i].fd, bytes, sizeof(bytes));
    if (length == 0) ClosePipeEnd(pipes_[i + 1]);
    if (length <= 0) continue;
    (i == 0 ? finished_.out : finished_.err)
        .append(bytes, static_cast<size_t>(length));
  }
  return true;
}

bool ChildProcess::TimeIsUp() const {
  return std::chrono::steady_clock::now() >= deadline_;
}

Finished RunChild(const Command& command) {
  return ChildProcess(command).Wait();
}

}  // namespace ringtrace::test
