# What `ringtrace record` loads into a program. It all lies in one folder, which
# is this one in the build tree and lib/ringtrace once installed.

# Every process gets this one, so it brings no C++ library and no sanitizer.
add_library(ringtrace_preload MODULE preload.cc)
# With exceptions on, Clang would link that library. Those of a runtime still pass through.
target_compile_options(ringtrace_preload PRIVATE
  -fno-sanitize=all -fno-exceptions -funwind-tables)
target_link_options(ringtrace_preload PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(ringtrace_preload PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)

# And this one only when it calls a runtime.
add_library(ringtrace_attach MODULE host.cc)
# A runtime's sources are one unit, which is quicker to compile.
function(attach_to runtime)
  list(TRANSFORM ARGN REPLACE ".+" "${runtime}/\\0.cc" OUTPUT_VARIABLE sources)
  target_sources(ringtrace_attach PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${runtime})
endfunction()
attach_to(ggml hooks load)
attach_to(onnxruntime graph hooks inputs model options profile python sessions)
attach_to(tflite added_profiler c_hooks cpp_hooks names node_timer python_calls)
# What the adapter takes for ggml's headers.
target_include_directories(ringtrace_attach PRIVATE ggml/include)
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
target_link_libraries(ringtrace_attach PRIVATE ringtrace::ringtrace Threads::Threads)
# A path of the old kind lets the program's own choose the C++ library.
target_link_options(ringtrace_attach PRIVATE "LINKER:--version-script=${exports}"
  LINKER:-z,nodelete LINKER:--disable-new-dtags)
set_target_properties(ringtrace_attach PROPERTIES INSTALL_RPATH "$ORIGIN/..")

foreach(target ringtrace_preload ringtrace_attach)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endforeach()
if(RINGTRACE_INSTALL)
  install(TARGETS ringtrace_preload ringtrace_attach
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/ringtrace")
endif()
