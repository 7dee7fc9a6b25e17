# Tests on real runtimes and models. Each runtime has a program of its own, since
# their packages bring libraries that clash.

set(RINGTRACE_GGML_PREFIX "" CACHE PATH
  "Where llama.cpp is installed, if not in RINGTRACE_RUNTIMES")
if(CMAKE_CROSSCOMPILING OR NOT TARGET ringtrace_cli)
  return()
endif()

# runtime_test(NAME LIBRARY_FILE SOURCE...): or else a test that says why not.
function(runtime_test name library)
  if(NOT EXISTS "${library}")
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo
      "skipped: its runtime is not in RINGTRACE_RUNTIMES (tools/get_runtimes.sh)")
    set_tests_properties(${name} PROPERTIES
      SKIP_REGULAR_EXPRESSION "skipped: " LABELS ${name})
    return()
  endif()
  ringtrace_add_test(${name} ONLY_SOURCES SOURCES ${ARGN} PROGRAMS ringtrace_cli)
  get_filename_component(prefix "${library}/../.." ABSOLUTE)
  target_link_libraries(${name} PRIVATE "${library}")
  # It needs the newer C++ library that lies beside it.
  target_link_options(${name} PRIVATE "LINKER:--allow-shlib-undefined")
  # Last, since the package may have its own abseil.
  target_compile_options(${name} PRIVATE "-idirafter${prefix}/include")
  target_compile_definitions(${name} PRIVATE
    "RUNTIMES=\"${RINGTRACE_RUNTIMES}\"")
  add_dependencies(runtime_tests ${name})
endfunction()
add_custom_target(runtime_tests)

runtime_test(runtime_tflite_test
  "${RINGTRACE_RUNTIMES}/tflite/lib/libtensorflow_cc.so" findings_test.cc tflite_test.cc)
if(TARGET runtime_tflite_test)
  target_link_libraries(runtime_tflite_test PRIVATE tflite_model)
  target_compile_definitions(runtime_tflite_test PRIVATE
    "TFLITE_DEMO=\"$<TARGET_FILE:ringtrace_tflite_demo>\"")
  add_dependencies(runtime_tflite_test ringtrace_tflite_demo)
  target_sources(runtime_tflite_test PRIVATE ../core/include/allocations.cc)
endif()

set(llama "${RINGTRACE_RUNTIMES}/llama")
if(RINGTRACE_GGML_PREFIX)
  set(llama "${RINGTRACE_GGML_PREFIX}")
endif()
runtime_test(runtime_llama_test "${llama}/lib/libllama.so"
  ggml_test.cc llama_test.cc tiny_llama.cc ../core/include/allocations.cc)
if(TARGET runtime_llama_test)
  foreach(part ggml ggml-base ggml-blas ggml-cpu)
    target_link_libraries(runtime_llama_test PRIVATE "${llama}/lib/lib${part}.so")
  endforeach()
  build_test(Docs.TheAdaptersExamplesCompile docs.sh adapter_examples
    "LLAMA=${llama}")
  set_tests_properties(Docs.TheAdaptersExamplesCompile
    PROPERTIES LABELS runtime_llama_test)
endif()

runtime_test(runtime_onnx_test
  "${RINGTRACE_RUNTIMES}/onnxruntime/lib/libonnxruntime.so" onnxruntime_test.cc)
