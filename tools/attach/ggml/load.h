// Makes include/ggml.h usable.

#ifndef RINGTRACE_TOOLS_ATTACH_GGML_LOAD_H_
#define RINGTRACE_TOOLS_ATTACH_GGML_LOAD_H_

#include "tools/attach/host.h"

namespace ringtrace::attach {

// Whether that header is true of the ggml in or below `library`. It can be of
// only one in a process, the first that is asked about. If not, the user gets a
// note.
bool LoadGgml(const Library& library);

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_GGML_LOAD_H_
