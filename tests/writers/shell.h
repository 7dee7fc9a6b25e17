// Runs other people's tools on our files.

#ifndef RINGTRACE_TESTS_WRITERS_SHELL_H_
#define RINGTRACE_TESTS_WRITERS_SHELL_H_

#include <string>

#include "tests/support/child_process.h"

namespace ringtrace::internal {

// Runs `script` with `argument` as $1.
inline test::Finished Shell(const std::string& script,
                            const std::string& argument) {
  test::Command command({"sh", "-c", script, "sh", argument});
  command.native = true;
  return test::RunChild(command);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_WRITERS_SHELL_H_
