# Makes each folder of the library a target that sees only what it may include.

# ringtrace_folder(NAME [TOOL] [HOT] SOURCES FILE... [USES NAME...])
# Declares the object library ringtrace_NAME, of files of the calling folder.
# They can include each other, the public headers, and the headers of the folders
# that they use and that those use. Any other include fails to compile. Unless it
# is a TOOL, it becomes part of the library. A HOT one is optimized under a
# sanitizer too, where all else is not.
function(ringtrace_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TOOL;HOT" "" "SOURCES;USES")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  list(TRANSFORM arg_USES REPLACE ".+" "ringtrace_\\0_headers")

  # The source tree is on no include path. A tree of stubs stands in for it.
  set(stubs "${PROJECT_BINARY_DIR}/stubs/${name}")
  foreach(file IN LISTS arg_SOURCES)
    if(file MATCHES "\\.h$")
      file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${file}")
      file(CONFIGURE OUTPUT "${stubs}/${path}" CONTENT "#include \"${file}\"\n")
    endif()
  endforeach()
  add_library(ringtrace_${name}_headers INTERFACE)
  target_include_directories(ringtrace_${name}_headers INTERFACE "${stubs}")
  target_link_libraries(ringtrace_${name}_headers INTERFACE
    ringtrace_settings ${arg_USES})
  list(FILTER arg_SOURCES INCLUDE REGEX "\\.cc$")
  if(NOT arg_SOURCES)
    return()
  endif()

  # A build that asks for the fewest units gets one for the whole library.
  set(target ringtrace_${name})
  set(optimize OFF)
  if(arg_HOT AND RINGTRACE_SANITIZE)
    set(optimize ON)
  elseif(CMAKE_UNITY_BUILD AND NOT arg_TOOL)
    set(target ringtrace_objects)
  endif()
  if(NOT TARGET ${target})
    add_library(${target} OBJECT)
    # Headers take most of the time to compile, so a folder is one unit.
    set_target_properties(${target} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
      POSITION_INDEPENDENT_CODE ON
      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
      EXCLUDE_FROM_ALL ON)
    if(NOT arg_TOOL)
      set_property(GLOBAL APPEND PROPERTY ringtrace_objects
        "$<TARGET_OBJECTS:${target}>")
    endif()
  endif()
  target_compile_options(${target} PRIVATE $<$<BOOL:${optimize}>:-O2>)
  target_sources(${target} PRIVATE ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC ringtrace_${name}_headers)
endfunction()
