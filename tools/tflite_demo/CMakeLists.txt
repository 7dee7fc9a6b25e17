set(libraries "${RINGTRACE_RUNTIMES}/tflite/lib")
if(NOT RINGTRACE_RUNTIMES OR NOT EXISTS "${libraries}/libtensorflow_cc.so")
  message(STATUS "Leaving out the TensorFlow Lite demo: see tools/tflite_demo.sh")
  return()
endif()

add_library(tflite_model STATIC model.cc)
target_include_directories(tflite_model PUBLIC "${PROJECT_SOURCE_DIR}")
# They need the newer C++ library that lies beside them.
target_link_libraries(tflite_model PUBLIC "${libraries}/libtensorflow_cc.so"
  "${libraries}/libtensorflow_framework.so")
target_link_options(tflite_model PUBLIC "LINKER:--allow-shlib-undefined")

add_executable(ringtrace_tflite_demo main.cc)
target_link_libraries(ringtrace_tflite_demo
  PRIVATE tflite_model ringtrace::ringtrace absl::strings Threads::Threads)
