# Guards the recording path by instruction count, as a host compiles and links
# it. bench/ builds the same program against the installed library.

get_target_property(library_type ringtrace TYPE)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR CMAKE_CROSSCOMPILING
   OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(skip_reason "instructions are counted on x86-64 only")
elseif(RINGTRACE_SANITIZE)
  set(skip_reason "a sanitizer adds instructions")
elseif(NOT library_type STREQUAL SHARED_LIBRARY)
  set(skip_reason "the counts are for the shared library")
else()
  set(skip_reason "")
  add_executable(instruction_counts counts.cc stepper.cc)
  target_include_directories(instruction_counts PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(instruction_counts PRIVATE -O2)
  target_compile_definitions(instruction_counts PRIVATE
    $<$<CONFIG:Release>:LIBRARY_IS_RELEASE>)
  target_link_libraries(instruction_counts PRIVATE ringtrace::ringtrace)
endif()

# arm.sh compiles these itself. This is for the warnings and the linter.
add_library(instruction_probes OBJECT arm_main.cc arm_probes.cc)
target_include_directories(instruction_probes PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(instruction_probes PRIVATE ringtrace::ringtrace)
set_target_properties(instruction_probes PROPERTIES UNITY_BUILD OFF)

function(instructions_test name check)
  if(skip_reason)
    add_test(NAME ${name} COMMAND sh -c "echo SKIPPED: $0; exit 77"
      "${skip_reason}")
  else()
    add_test(NAME ${name} COMMAND instruction_counts ${check})
  endif()
  set_tests_properties(${name} PROPERTIES
    LABELS instructions_test SKIP_RETURN_CODE 77 TIMEOUT 120)
endfunction()

instructions_test(Instructions.MacrosTakeTheFastPath fast_path)
instructions_test(Instructions.InlinedMacrosStayUnderTheirCeilings inlined)
instructions_test(Instructions.LibraryCallsStayUnderTheirCeilings calls)
instructions_test(Instructions.AnEdgeCostsAtMostFourWhileNotRecording idle)
