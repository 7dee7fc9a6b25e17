// What `record` sets up around its program: the libraries that attach to
// runtimes, and a folder that the program's processes share with the command.

#ifndef RINGTRACE_TOOLS_CLI_ATTACHMENT_H_
#define RINGTRACE_TOOLS_CLI_ATTACHMENT_H_

#include <string>
#include <vector>

namespace ringtrace::internal {

// It changes this process's environment, for the program to inherit.
class Attachment {
 public:
  Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  // Returns false, after saying why, if the program will run without it.
  bool Preload();

  // What the program's processes have noted, each line once.
  std::vector<std::string> Notes() const;

  // It is removed with this. Empty if none could be made.
  const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_ATTACHMENT_H_
