#include "tools/cli/program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {

std::optional<int> RunPassingSignals(std::vector<std::string> program) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&awaited, signal);
  }
  // If it were ignored, the exit status would be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  sigprocmask(SIG_BLOCK, &awaited, &before);

  std::vector<char*> words;
  words.reserve(program.size() + 1);
  for (std::string& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, &attributes,
                                 words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    Tell(absl::StrCat("cannot run ", program[0], ": ", std::strerror(error)));
    return std::nullopt;
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info = {};
    const int signal = sigwaitinfo(&awaited, &info);
    // The terminal sends its keys to the program too, and a second Ctrl-C
    // often means "do not clean up".
    const bool from_keyboard =
        info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal > 0 && signal != SIGCHLD && !from_keyboard) kill(child, signal);
  }
  // What was meant for the program must not cut the summary short.
  const timespec no_wait = {};
  while (sigtimedwait(&awaited, nullptr, &no_wait) > 0) {
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return status;
}

void TellOfNoOutput(const std::string& program, const std::string& prefix,
                    bool attached) {
  Tell(absl::StrCat(
      program, " wrote no ", prefix,
      ".*: it is not instrumented (link it to ringtrace::ringtrace), ended "
      "before its first event, or sets its own Options::output"));
  if (!attached) return;
  Tell(
      "no model was seen to run either. record looks for llama.cpp, ggml, "
      "TensorFlow Lite and ONNX Runtime as shared libraries, and for "
      "onnxruntime, TensorFlow Lite and torch in Python");
  Tell(
      "it cannot see a runtime that is linked statically or called through "
      "dlsym: link the program to the shared one, or add an adapter "
      "(docs/adapters.md)");
}

}  // namespace ringtrace::internal
