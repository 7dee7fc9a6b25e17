# The docs' install rule, and CPack: a tarball, and on Debian a package too.

install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The notices of the libraries that were built from source, and so are inside.
set(notices "${CMAKE_INSTALL_DOCDIR}/notices")
foreach(name abseil concurrentqueue protozero cli11 simdjson zlib)
  if(${name}_source)
    file(GLOB files "${${name}_source}/LICENSE*")
    install(FILES ${files} DESTINATION "${notices}/${name}")
  elseif(RINGTRACE_SELF_CONTAINED)
    message(FATAL_ERROR "RINGTRACE_SELF_CONTAINED needs the source of ${name}")
  endif()
endforeach()
if(RINGTRACE_SELF_CONTAINED)
  # That of libstdc++ and libgcc.
  string(REGEX MATCH "/gcc/[^/;]+/([0-9]+)" _ "${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}")
  install(FILES "${CMAKE_SYSROOT}/usr/share/doc/gcc-${CMAKE_MATCH_1}-base/copyright"
    DESTINATION "${notices}/gcc")
endif()

set(CPACK_PACKAGE_NAME ringtrace)
set(CPACK_PACKAGE_VENDOR ringtrace)
set(CPACK_PACKAGE_VERSION ${ringtrace_version})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "in-process profiler for neural-network inference")
set(CPACK_PACKAGE_DESCRIPTION
"ringtrace records the runs and ops of several inference sessions at once, and
writes timelines and reports. This package has the library, its C and C++
headers, the ringtrace command and the manual.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME
  "ringtrace-${ringtrace_version}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_GENERATOR TGZ)
if(RINGTRACE_SELF_CONTAINED)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${RINGTRACE_ARCHITECTURE})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.31)")
elseif(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
  # dpkg-shlibdeps knows only the libraries of this machine.
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ringtrace)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
if(BUILD_SHARED_LIBS)
  file(WRITE "${PROJECT_BINARY_DIR}/debian/triggers" "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/debian/triggers")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libabsl-dev)
endif()

include(CPack)
# No source package: CPack's would take in every build folder.
file(REMOVE "${CPACK_SOURCE_OUTPUT_CONFIG_FILE}")
