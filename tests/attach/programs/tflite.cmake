attach_program(tflite_app RUNTIME tflite/lib/libtensorflow_cc.so
  SOURCES "${CMAKE_CURRENT_LIST_DIR}/tflite_app.cc")
if(NOT TARGET tflite_app)
  return()
endif()
target_link_libraries(tflite_app
  PRIVATE "${RINGTRACE_RUNTIMES}/tflite/lib/libtensorflow_framework.so")

# The demo has the adapter, whose figures are the truth.
add_dependencies(tflite_app ringtrace_tflite_demo)
add_custom_command(TARGET tflite_app POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink
    "$<TARGET_FILE:ringtrace_tflite_demo>" "$<TARGET_FILE_DIR:tflite_app>/tflite_demo")

# The calls that the open one makes to itself can be wrapped. The closed one's cannot.
add_library(tflite_stand_in OBJECT "${CMAKE_CURRENT_LIST_DIR}/tflite_stand_in.cc")
set_target_properties(tflite_stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tflite_stand_in PRIVATE -O0)
foreach(kind open closed)
  add_library(tflite_${kind} MODULE $<TARGET_OBJECTS:tflite_stand_in>)
  add_dependencies(attach_programs tflite_${kind})
endforeach()
target_link_options(tflite_closed PRIVATE LINKER:-Bsymbolic)
