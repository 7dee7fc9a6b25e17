// A host with a libstdc++ and an abseil of its own. It throws through the
// library, whose C++ runtime is then another than the thrower's.

#include <iostream>
#include <stdexcept>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ringtrace/listener.h"
#include "ringtrace/ringtrace.h"

int main() {
  absl::flat_hash_map<std::string, int> heard;
  ringtrace::Filter filter;
  filter.names = {"own_mark"};
  const ringtrace::Listener listener = ringtrace::Subscribe(
      [&heard](const ringtrace::Event& event) {
        ++heard[std::string(event.name)];
        throw std::runtime_error("from the listener");
      },
      filter);
  for (int i = 0; i < 3; ++i) {
    RINGTRACE_SCOPE("own_mark");
  }
  ringtrace::Flush();
  ringtrace::Unsubscribe(listener);
  std::cout << absl::NotFoundError(absl::StrCat("heard ", heard["own_mark"]))
            << "\n";
}
