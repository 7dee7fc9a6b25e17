attach_program(onnxruntime_app RUNTIME onnxruntime/lib/libonnxruntime.so
  SOURCES programs/onnxruntime_app.cc)

# The same with a release that can profile single runs. The Python package has
# its library, but no headers, and not under the name that the loader wants.
set(newer python/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.26.0)
if(TARGET onnxruntime_app AND EXISTS "${RINGTRACE_RUNTIMES}/${newer}")
  attach_program(onnxruntime_newer_app RUNTIME ${newer} SOURCES programs/onnxruntime_app.cc)
  set(links "${CMAKE_CURRENT_BINARY_DIR}/onnxruntime_newer")
  file(MAKE_DIRECTORY "${links}")
  file(CREATE_LINK "${RINGTRACE_RUNTIMES}/${newer}" "${links}/libonnxruntime.so.1" SYMBOLIC)
  target_compile_options(onnxruntime_newer_app PRIVATE
    "-idirafter${RINGTRACE_RUNTIMES}/onnxruntime/include")
  target_link_options(onnxruntime_newer_app PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(onnxruntime_newer_app PROPERTIES
    BUILD_RPATH "${links};${RINGTRACE_RUNTIMES}/python/lib")
endif()
