# Installs the library with a CMake package and a pkg-config file. Both find
# everything relative to themselves, so the installed tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ringtrace")

install(DIRECTORY core/include/ringtrace TYPE INCLUDE)
install(TARGETS ringtrace ringtrace_off EXPORT ringtrace
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT ringtrace NAMESPACE ringtrace:: FILE ringtrace-targets.cmake
  DESTINATION "${package_dir}")

configure_file(cmake/ringtrace-config.cmake.in ringtrace-config.cmake @ONLY)
write_basic_package_version_file(ringtrace-config-version.cmake
  VERSION ${ringtrace_version} COMPATIBILITY SameMajorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/ringtrace-config.cmake"
  "${PROJECT_BINARY_DIR}/ringtrace-config-version.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(pc_requires "")
set(pc_libs "${ringtrace_atomic}")
set(pc_rpath "")
if(RINGTRACE_SELF_CONTAINED)
  # A tarball lies where the loader does not look.
  set(pc_rpath "-Wl,-rpath,\${libdir} ")
endif()
if(NOT BUILD_SHARED_LIBS)
  list(TRANSFORM ringtrace_absl_parts PREPEND absl_ OUTPUT_VARIABLE pc_requires)
  list(JOIN pc_requires " " pc_requires)
  string(APPEND pc_libs " -pthread -lstdc++ -lm")
endif()
configure_file(cmake/ringtrace.pc.in ringtrace.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ringtrace.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
