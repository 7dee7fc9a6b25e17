find_package(simdjson CONFIG QUIET)
find_package(ZLIB QUIET)
ringtrace_needs("the readers"
  simdjson_FOUND libsimdjson-dev
  ZLIB_FOUND zlib1g-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(ringtrace_readers STATIC ${sources})
# Headers take most of the time that it needs to compile.
set_target_properties(ringtrace_readers PROPERTIES UNITY_BUILD ON)
# ringtrace_internal brings abseil and protozero.
target_link_libraries(ringtrace_readers
  PUBLIC ringtrace_internal PRIVATE simdjson::simdjson ZLIB::ZLIB)
