#ifndef RINGTRACE_TESTS_SUPPORT_WITHOUT_FILES_H_
#define RINGTRACE_TESTS_SUPPORT_WITHOUT_FILES_H_

#include "ringtrace/control.h"

namespace ringtrace {

inline Options WithoutFiles() {
  Options options;
  options.formats = "none";
  return options;
}

}  // namespace ringtrace

#endif  // RINGTRACE_TESTS_SUPPORT_WITHOUT_FILES_H_
