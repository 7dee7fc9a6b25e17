#include "tools/cli/attachment.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {
namespace {

namespace fs = std::filesystem;

constexpr char kPreloadFile[] = "libringtrace_preload.so";

// Adds to a list with colons, of which the first entries count most.
void AddToVariable(const char* name, const std::string& entry, bool first) {
  const absl::string_view old = absl::NullSafeStringView(std::getenv(name));
  const std::string list = old.empty() ? entry
                           : first     ? absl::StrCat(entry, ":", old)
                                       : absl::StrCat(old, ":", entry);
  setenv(name, list.c_str(), 1);
}

// Where they are installed, or else where they were built. Empty if in neither.
fs::path FolderOfLibraries() {
  std::error_code error;
  const fs::path own = fs::read_symlink("/proc/self/exe", error).parent_path();
  for (const char* folder : {RINGTRACE_BIN_TO_ATTACH, "../attach"}) {
    if (fs::exists(own / folder / kPreloadFile, error))
      return (own / folder).lexically_normal();
  }
  return {};
}

}  // namespace

Attachment::Attachment() {
  std::error_code error;
  std::string pattern =
      fs::absolute(fs::temp_directory_path(error), error) / "ringtrace-XXXXXX";
  if (!error && mkdtemp(pattern.data()) != nullptr) {
    folder_ = pattern;
    setenv("RINGTRACE_RECORD_FOLDER", folder_.c_str(), 1);
  } else {
    unsetenv("RINGTRACE_RECORD_FOLDER");
  }
}

Attachment::~Attachment() {
  std::error_code error;
  if (!folder_.empty()) fs::remove_all(folder_, error);
}

bool Attachment::Preload() {
  fs::path libraries = FolderOfLibraries();
  if (libraries.empty()) {
    Tell(absl::StrCat("cannot attach to runtimes: there is no ",
                      RINGTRACE_BIN_TO_ATTACH, "/", kPreloadFile,
                      " from the command's folder"));
    return false;
  }
  // The loader splits its list at these, and has no way to quote them.
  const auto is_plain = [](const std::string& path) {
    return path.find_first_of(" :$") == std::string::npos;
  };
  if (!is_plain(libraries)) {
    std::error_code error;
    if (!folder_.empty())
      fs::create_directory_symlink(libraries, folder_ + "/lib", error);
    if (folder_.empty() || error || !is_plain(folder_)) {
      Tell(
          absl::StrCat("cannot attach to runtimes: the loader cannot take a "
                       "path with a space, a colon or a $, such as ",
                       libraries.string()));
      return false;
    }
    libraries = folder_ + "/lib";
  }
  AddToVariable("LD_PRELOAD", libraries / kPreloadFile, /*first=*/false);
  AddToVariable("PYTHONPATH", libraries / "python/startup", /*first=*/true);
  // A program with AddressSanitizer would refuse to start under any preload.
  AddToVariable("ASAN_OPTIONS", "verify_asan_link_order=0", /*first=*/true);
  return true;
}

std::vector<std::string> Attachment::Notes() const {
  constexpr size_t kMostNotes = 50;
  std::vector<std::string> notes;
  if (folder_.empty()) return notes;
  std::ifstream file(folder_ + "/notes");
  for (std::string line;
       notes.size() < kMostNotes && std::getline(file, line);) {
    if (!absl::c_linear_search(notes, line)) notes.push_back(line);
  }
  return notes;
}

}  // namespace ringtrace::internal
