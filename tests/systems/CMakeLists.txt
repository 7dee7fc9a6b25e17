# Never built: it gives clang-tidy and editors the sources of tools/systems.sh.
add_library(systems_sources OBJECT EXCLUDE_FROM_ALL observer.cc own_libraries.cc)
target_link_libraries(systems_sources PRIVATE ringtrace::ringtrace absl::status)
set_target_properties(systems_sources PROPERTIES UNITY_BUILD OFF)
