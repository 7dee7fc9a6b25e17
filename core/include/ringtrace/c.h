// The C API, which is also the binary interface under the C++ headers.
//
//   ringtrace_session session = ringtrace_session_create("net", 3);
//   ringtrace_subgraph main = ringtrace_subgraph_add(session, "main", 4);
//   ringtrace_op conv = ringtrace_op_add(main, "Conv2D", 6, NULL);
//
//   ringtrace_token run = ringtrace_begin_run(main);
//   ringtrace_end(ringtrace_begin_op(run, conv));
//   ringtrace_end(run);
//
// Text is a pointer and a length, and is copied. A zeroed handle is inert.
//
// A struct that starts with `size` may grow at its end, where it has no
// padding. To pass one, zero it and set `size` to its sizeof. In one that you
// are given, a field is there if it lies within `size`.

#ifndef RINGTRACE_C_H_
#define RINGTRACE_C_H_

// NOLINTBEGIN(modernize-*): this header is C.
#include <stddef.h>
#include <stdint.h>

// These two macros are for ringtrace's own use.
#define RINGTRACE_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define RINGTRACE_NOEXCEPT noexcept
extern "C" {
#else
#define RINGTRACE_NOEXCEPT
#endif

// Where the library gives one, `data` is not null and a zero byte follows it.
typedef struct ringtrace_text {
  const char* data;
  size_t length;
} ringtrace_text;

// Describing. These may lock and allocate.

typedef struct ringtrace_session {
  uint32_t id;
} ringtrace_session;

typedef struct ringtrace_subgraph {
  uint32_t id;
} ringtrace_subgraph;

typedef struct ringtrace_op {
  uint32_t id;
} ringtrace_op;

typedef struct ringtrace_name {
  uint32_t id;
} ringtrace_name;

typedef struct ringtrace_shape {
  const int64_t* dims;
  size_t rank;
} ringtrace_shape;

// See ringtrace::OpInfo. Zero selects each default.
typedef struct ringtrace_op_info {
  size_t size;
  ringtrace_text backend;
  ringtrace_text type;
  const ringtrace_shape* input_shapes;
  size_t input_shape_count;
  uint32_t has_index;
  uint32_t index;
  uint32_t fused;
  uint32_t quantized;
  uint64_t io_bytes;
  ringtrace_text layer;
  const ringtrace_shape* output_shapes;
  size_t output_shape_count;
  ringtrace_text data_type;
  uint64_t flops;
} ringtrace_op_info;

RINGTRACE_API ringtrace_session
ringtrace_session_create(const char* name, size_t length) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_session_destroy(ringtrace_session session)
    RINGTRACE_NOEXCEPT;
RINGTRACE_API ringtrace_subgraph
ringtrace_subgraph_add(ringtrace_session session, const char* name,
                       size_t length) RINGTRACE_NOEXCEPT;
// `info` may be null.
RINGTRACE_API ringtrace_op
ringtrace_op_add(ringtrace_subgraph subgraph, const char* name, size_t length,
                 const ringtrace_op_info* info) RINGTRACE_NOEXCEPT;
// Locks and allocates only the first time that it sees `text`.
RINGTRACE_API ringtrace_name ringtrace_name_get(const char* text, size_t length)
    RINGTRACE_NOEXCEPT;

// Recording. No lock and no allocation after a thread's first event.

// An open span. That of a run is also what its ops are recorded against.
typedef struct ringtrace_token {
  uint32_t id;
  uint32_t generation;
} ringtrace_token;

RINGTRACE_API ringtrace_token ringtrace_begin_run(ringtrace_subgraph subgraph)
    RINGTRACE_NOEXCEPT;
RINGTRACE_API ringtrace_token
ringtrace_begin_op(ringtrace_token run, ringtrace_op op) RINGTRACE_NOEXCEPT;
RINGTRACE_API ringtrace_token ringtrace_begin_scope(ringtrace_name name)
    RINGTRACE_NOEXCEPT;
// Ends a span, on any thread.
RINGTRACE_API void ringtrace_end(ringtrace_token token) RINGTRACE_NOEXCEPT;
// See ringtrace::SetItems.
RINGTRACE_API void ringtrace_set_items(ringtrace_token run,
                                       uint64_t items) RINGTRACE_NOEXCEPT;
// See ringtrace::Detail and SetDetail.
// NOLINTNEXTLINE(readability-identifier-naming): the names are C's.
enum { RINGTRACE_DETAIL_FULL, RINGTRACE_DETAIL_NONE, RINGTRACE_DETAIL_SLOWED };
RINGTRACE_API void ringtrace_set_detail(ringtrace_token run,
                                        uint32_t detail) RINGTRACE_NOEXCEPT;
// Times are nanoseconds of CLOCK_MONOTONIC.
RINGTRACE_API void ringtrace_device_op(ringtrace_token run, ringtrace_op op,
                                       ringtrace_name device, int64_t begin_ns,
                                       int64_t end_ns) RINGTRACE_NOEXCEPT;
// See ringtrace::FinishedRun and FinishedOp. Pass the run's token to
// ringtrace_end once its ops are reported.
RINGTRACE_API ringtrace_token
ringtrace_finished_run(ringtrace_subgraph subgraph, int64_t begin_ns,
                       int64_t end_ns) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_finished_op(ringtrace_token run, ringtrace_op op,
                                         int64_t begin_ns,
                                         int64_t end_ns) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_counter(ringtrace_name name,
                                     int64_t value) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_counter_real(ringtrace_name name,
                                          double value) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_instant(ringtrace_name name) RINGTRACE_NOEXCEPT;

RINGTRACE_API void ringtrace_alloc(uintptr_t address, uint64_t size,
                                   ringtrace_name tag) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_free(uintptr_t address) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_annotate(ringtrace_name name) RINGTRACE_NOEXCEPT;

// Control.

// An option as the environment spells it: {"RINGTRACE_WARMUP", "3"}.
typedef struct ringtrace_option {
  const char* name;
  const char* value;
} ringtrace_option;

// See ringtrace::Result.
typedef struct ringtrace_result {
  size_t size;
  int ok;
  uint64_t dropped;
  char message[2048];
} ringtrace_result;

// Each returns 1 if all went well, else 0. `result` may be null.
RINGTRACE_API int ringtrace_start(const ringtrace_option* options, size_t count,
                                  ringtrace_result* result) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_flush(ringtrace_result* result) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_stop(ringtrace_result* result) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_dump(ringtrace_result* result) RINGTRACE_NOEXCEPT;

RINGTRACE_API void ringtrace_pause(void) RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_resume(void) RINGTRACE_NOEXCEPT;

// See ringtrace::IsRecording, IsInRun and IsRecorded. Each returns 1 or 0.
RINGTRACE_API int ringtrace_is_in_run(void) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_is_recording(void) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_is_recorded(ringtrace_token token)
    RINGTRACE_NOEXCEPT;

// Snapshots and listeners.

// The values of `kind` below. Later releases may add others.
// NOLINTBEGIN(readability-identifier-naming): the names are C's.
enum {
  RINGTRACE_EVENT_RUN = 1,
  RINGTRACE_EVENT_OP = 2,
  RINGTRACE_EVENT_SCOPE = 4,
  RINGTRACE_EVENT_INSTANT = 8,
  RINGTRACE_EVENT_COUNTER = 16,
  RINGTRACE_EVENT_ALLOC = 32,
  RINGTRACE_EVENT_FREE = 64,
  RINGTRACE_EVENT_ANNOTATE = 128
};
// NOLINTEND(readability-identifier-naming)

// See ringtrace::SpanStatistics.
typedef struct ringtrace_span_statistics {
  size_t size;
  uint32_t kind;
  ringtrace_text session;
  ringtrace_text subgraph;
  ringtrace_text name;
  ringtrace_text type;
  ringtrace_text backend;
  uint64_t count;
  double total_us;
  double self_us;
  double mean_us;
  double p50_us;
  double p90_us;
  double p99_us;
  double max_us;
  ringtrace_text layer;
  ringtrace_text data_type;
  const ringtrace_shape* input_shapes;
  size_t input_shape_count;
  const ringtrace_shape* output_shapes;
  size_t output_shape_count;
  uint64_t flops;
  uint64_t items;
} ringtrace_span_statistics;

// Calls `visit` for each row, on the calling thread and with no lock held.
// Returns as ringtrace_flush does.
RINGTRACE_API int ringtrace_snapshot(
    void (*visit)(void* user, const ringtrace_span_statistics* row), void* user,
    ringtrace_result* result);

// See ringtrace::Event.
typedef struct ringtrace_event {
  size_t size;
  uint32_t kind;
  uint32_t tid;
  uint32_t warmup;
  ringtrace_text name;
  ringtrace_text session;
  ringtrace_text op;
  int64_t time_ns;
  int64_t duration_ns;
  double value;
  uint64_t address;
  uint64_t bytes;
  uint64_t live_bytes;
  ringtrace_text layer;
  uint64_t items;
} ringtrace_event;

typedef struct ringtrace_listener_info {
  size_t size;
  void (*notify)(void* user, const ringtrace_event* event);
  // May be null. Called once, after the last `notify`, if subscribing worked.
  void (*release)(void* user);
  void* user;
  // See ringtrace::Filter.
  uint32_t kinds;
  const ringtrace_text* names;
  size_t name_count;
} ringtrace_listener_info;

typedef struct ringtrace_listener {
  uint64_t id;  // 0 if subscribing failed.
} ringtrace_listener;

// See ringtrace/listener.h for what a listener may do.
RINGTRACE_API ringtrace_listener
ringtrace_subscribe(const ringtrace_listener_info* info) RINGTRACE_NOEXCEPT;
// Returns 0 if a call of the listener is still going on, else 1.
RINGTRACE_API int ringtrace_unsubscribe(ringtrace_listener listener)
    RINGTRACE_NOEXCEPT;

// Execution times. See ringtrace::ExecTimeTable.

#define RINGTRACE_EXEC_TIME_NOT_FOUND (-1)
#define RINGTRACE_EXEC_TIME_UNSUPPORTED 2147483647

// A null table is empty, and stays so.
typedef struct ringtrace_exec_time_table ringtrace_exec_time_table;

typedef struct ringtrace_exec_time_key {
  ringtrace_text backend;
  ringtrace_text type;
  uint32_t quantized;
  uint64_t io_bytes;
} ringtrace_exec_time_key;

// Null if there is no memory.
RINGTRACE_API ringtrace_exec_time_table* ringtrace_exec_time_create(void)
    RINGTRACE_NOEXCEPT;
RINGTRACE_API void ringtrace_exec_time_destroy(ringtrace_exec_time_table* table)
    RINGTRACE_NOEXCEPT;
RINGTRACE_API int64_t
ringtrace_exec_time_lookup(const ringtrace_exec_time_table* table,
                           ringtrace_exec_time_key key) RINGTRACE_NOEXCEPT;
// These return 1 if all went well, else 0. `result` may be null.
RINGTRACE_API int ringtrace_exec_time_update(ringtrace_exec_time_table* table,
                                             ringtrace_exec_time_key key,
                                             int64_t us) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_exec_time_load(
    ringtrace_exec_time_table* table, const char* path, size_t length,
    ringtrace_result* result) RINGTRACE_NOEXCEPT;
RINGTRACE_API int ringtrace_exec_time_save(
    const ringtrace_exec_time_table* table, const char* path, size_t length,
    ringtrace_result* result) RINGTRACE_NOEXCEPT;

#ifdef __cplusplus
}  // extern "C"
#endif
// NOLINTEND(modernize-*)

#endif  // RINGTRACE_C_H_
