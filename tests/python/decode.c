// An instrumented library that a Python program loads.

#include "ringtrace/c.h"

void decode(void) {
  ringtrace_end(ringtrace_begin_scope(ringtrace_name_get("decode", 6)));
}
