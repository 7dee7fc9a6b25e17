// All that the adapter needs of this header is in the other.

#include "tools/attach/ggml/include/ggml.h"  // IWYU pragma: export
