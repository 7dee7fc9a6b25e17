// TensorFlow Lite's functions. Every object is a void*, as is a unique_ptr,
// which is passed by its address. No symbol here has an integer type whose name
// differs on 32 bits. On ARMv7 a destructor returns its object, and Clang's
// callers free what it returns.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_WRAPPED_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_WRAPPED_H_

// The classes have moved from the namespace tflite to tflite::impl. `impl` is
// that part of a symbol, `scope` how a symbol refers back to the namespace, and
// `second` how it refers back to the type in a unique_ptr.
// clang-format off
#define RINGTRACE_WRAPPED_TFLITE_CLASSES(X, age, impl, scope, second)          \
  X(int, tflite_##age##_build,                                                 \
    "_ZN6tflite" impl "18InterpreterBuilderclEPSt10unique_ptrIN" scope         \
    "11InterpreterESt14default_deleteI" second "EE",                           \
    (void* builder, void** made), (builder, made))                             \
  X(int, tflite_##age##_build_with_threads,                                    \
    "_ZN6tflite" impl "18InterpreterBuilderclEPSt10unique_ptrIN" scope         \
    "11InterpreterESt14default_deleteI" second "EEi",                          \
    (void* builder, void** made, int threads), (builder, made, threads))       \
  X(void*, tflite_##age##_destroy, "_ZN6tflite" impl "11InterpreterD1Ev",      \
    (void* interpreter), (interpreter))                                        \
  X(int, tflite_##age##_invoke, "_ZN6tflite" impl "11Interpreter6InvokeEv",    \
    (void* interpreter), (interpreter))                                        \
  X(void, tflite_##age##_set_profiler,                                         \
    "_ZN6tflite" impl "11Interpreter11SetProfilerEPNS_8ProfilerE",             \
    (void* interpreter, void* profiler), (interpreter, profiler))              \
  X(void, tflite_##age##_set_owned_profiler,                                   \
    "_ZN6tflite" impl "11Interpreter11SetProfilerESt10unique_ptrINS_8Profiler" \
    "ESt14default_deleteI" second "EE",                                        \
    (void* interpreter, void** profiler), (interpreter, profiler))             \
  X(void, tflite_##age##_add_profiler,                                         \
    "_ZN6tflite" impl "11Interpreter11AddProfilerEPNS_8ProfilerE",             \
    (void* interpreter, void* profiler), (interpreter, profiler))              \
  X(void*, tflite_##age##_get_runner,                                          \
    "_ZN6tflite" impl "11Interpreter18GetSignatureRunnerEPKc",                 \
    (void* interpreter, const char* key), (interpreter, key))                  \
  X(int, tflite_##age##_invoke_runner,                                         \
    "_ZN6tflite" impl "15SignatureRunner6InvokeEv", (void* runner), (runner))

#define RINGTRACE_WRAPPED_TFLITE(X)                                            \
  RINGTRACE_WRAPPED_TFLITE_CLASSES(X, old, "", "S_", "S2_")                    \
  RINGTRACE_WRAPPED_TFLITE_CLASSES(X, new, "4impl", "S0_", "S3_")              \
  X(int, tflite_apply_delegates,                                               \
    "_ZN6tflite4impl18InterpreterBuilder14ApplyDelegatesEPNS0_11InterpreterE", \
    (void* builder, void* interpreter), (builder, interpreter))                \
  X(void, tflite_add_owned_profiler,                                           \
    "_ZN6tflite4impl11Interpreter11AddProfilerESt10unique_ptrINS_8ProfilerE"   \
    "St14default_deleteIS3_EE",                                                \
    (void* interpreter, void** profiler), (interpreter, profiler))             \
  X(void*, tflite_get_profiler, "_ZN6tflite4impl11Interpreter11GetProfilerEv", \
    (void* interpreter), (interpreter))                                        \
  X(void*, tflite_c_load, "TfLiteModelCreateFromFile",                         \
    (const char* path), (path))                                                \
  X(void*, tflite_c_load_with_reporter,                                        \
    "TfLiteModelCreateFromFileWithErrorReporter",                              \
    (const char* path, void* reporter, void* data), (path, reporter, data))    \
  X(void, tflite_c_delete_model, "TfLiteModelDelete", (void* model), (model))  \
  X(void*, tflite_c_create, "TfLiteInterpreterCreate",                         \
    (void* model, void* options), (model, options))                            \
  X(void*, tflite_c_create_with_selected_ops,                                  \
    "TfLiteInterpreterCreateWithSelectedOps",                                  \
    (void* model, void* options), (model, options))                            \
  X(void, tflite_c_delete, "TfLiteInterpreterDelete",                          \
    (void* interpreter), (interpreter))                                        \
  X(int, tflite_c_invoke, "TfLiteInterpreterInvoke",                           \
    (void* interpreter), (interpreter))                                        \
  X(void*, tflite_c_get_runner, "TfLiteInterpreterGetSignatureRunner",         \
    (void* interpreter, const char* key), (interpreter, key))                  \
  X(int, tflite_c_invoke_runner, "TfLiteSignatureRunnerInvoke",                \
    (void* runner), (runner))                                                  \
  X(void, tflite_c_delete_runner, "TfLiteSignatureRunnerDelete",               \
    (void* runner), (runner))
// clang-format on

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_WRAPPED_H_
