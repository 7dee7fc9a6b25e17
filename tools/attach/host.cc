#include "tools/attach/host.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>

#include "tools/attach/notes.h"

namespace ringtrace::attach {
namespace {

// A static ringtrace exports nothing to find it by, but every release has this
// text. The file is read and not searched in memory, which would add to the
// RSS.
bool ProgramHasStaticRingtrace() {
  constexpr std::string_view kText =
      "this call cannot be made from within ringtrace";
  std::ifstream program("/proc/self/exe", std::ios::binary);
  std::string window(size_t{1} << 16, '\0');
  char* const fresh = window.data() + kText.size();
  const auto room = static_cast<std::streamsize>(window.size() - kText.size());
  while (program.read(fresh, room).gcount() > 0) {
    if (memmem(window.data(), window.size(), kText.data(), kText.size()))
      return true;
    std::copy_n(window.end() - kText.size(), kText.size(), window.begin());
  }
  return false;
}

}  // namespace

void Note(std::string_view text) noexcept {
  // Hashes, and no lock that a fork could leave held. Relaxed: they carry no
  // other data.
  static std::atomic<size_t> said[64];
  const size_t hash = std::hash<std::string_view>()(text) | 1;
  for (std::atomic<size_t>& place : said) {
    size_t found = place.load(std::memory_order_relaxed);
    if (found == 0 &&
        place.compare_exchange_strong(found, hash, std::memory_order_relaxed)) {
      char line[1024] = "";
      text.copy(line, sizeof(line) - 1);
      std::replace(line, line + sizeof(line), '\n', ' ');
      return WriteNote(line);
    }
    if (found == hash) return;
  }
}

bool IsProgramsOwnRun() noexcept {
  if (!IsInRun()) return false;
  Note(
      "a model that ran inside one of the program's own runs was left to the "
      "program's instrumentation");
  return true;
}

std::string ModelName(std::string_view path, std::string_view otherwise) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  name = name.substr(0, name.rfind('.'));
  return std::string(name.empty() ? otherwise : name);
}

std::string FileMappedAt(const void* address) {
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    if (wanted < std::strtoull(line.c_str(), &rest, 16) ||
        wanted >= std::strtoull(rest + 1, nullptr, 16)) {
      continue;
    }
    const size_t path = line.find('/');
    return path == std::string::npos ? "" : line.substr(path);
  }
  return "";
}

Library::Library(const void* function) {
  Dl_info info = {};
  if (dladdr(function, &info) == 0) return;
  path_ = info.dli_fname;
  handle_ = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  dlerror();  // The program must not find our failures there.
}

void* Library::Address(const char* symbol) const {
  void* const address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
  dlerror();
  return address;
}

}  // namespace ringtrace::attach

int ringtrace_attach_is_wanted() {
  using ringtrace::attach::Note;
  bool wanted = false;
  ringtrace::attach::Guarded([&wanted] {
    wanted = !ringtrace::attach::ProgramHasStaticRingtrace();
    // Two copies of the library would write the same files.
    if (!wanted) {
      Note(
          "a program that has ringtrace linked in statically was left to its "
          "own instrumentation");
    }
  });
  return wanted ? 1 : 0;
}
