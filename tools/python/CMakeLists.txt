# The Python package, and the folder that `ringtrace record` puts on PYTHONPATH.
# Both lie in python/ beside the libraries of tools/attach, built or installed.

# The stable ABI needs only Python.h, of any release from 3.9. FindPython would
# ask this machine's interpreter, which is wrong for a sysroot.
set(python_folders "")
foreach(minor RANGE 9 30)
  list(APPEND python_folders python3.${minor})
endforeach()
# scikit-build-core says where the headers of pip's interpreter are.
find_path(RINGTRACE_PYTHON_INCLUDE Python.h
  HINTS ${Python_INCLUDE_DIR} PATH_SUFFIXES ${python_folders})

if(RINGTRACE_SANITIZE OR NOT BUILD_SHARED_LIBS)
  # No ordinary interpreter could load the one, nor share a recording with the other.
  message(STATUS "Leaving out the Python package: it needs a plain shared library")
  return()
elseif(CMAKE_CROSSCOMPILING AND NOT RINGTRACE_PYTHON_INCLUDE)
  message(STATUS "Leaving out the Python package: the target has no libpython3-dev")
  return()
endif()
ringtrace_needs("the Python package" FOUND RINGTRACE_PYTHON_INCLUDE libpython3-dev)

include(GNUInstallDirs)
set(built "${PROJECT_BINARY_DIR}/tools/attach/python")
set(installed "${CMAKE_INSTALL_LIBDIR}/ringtrace/python")
set(package "${installed}/ringtrace")
set(package_to_library ../../..)
if(SKBUILD)
  # In a wheel the package is the prefix. See pyproject.toml.
  set(package .)
  set(package_to_library "${CMAKE_INSTALL_LIBDIR}")
endif()

add_library(ringtrace_python MODULE
  native/control.cc native/handles.cc native/hooks.cc native/module.cc native/spans.cc)
target_include_directories(ringtrace_python PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(ringtrace_python SYSTEM PRIVATE "${RINGTRACE_PYTHON_INCLUDE}")
target_link_libraries(ringtrace_python PRIVATE ringtrace::ringtrace Threads::Threads)
file(RELATIVE_PATH attach_to_bin
  "${CMAKE_INSTALL_FULL_LIBDIR}/ringtrace" "${CMAKE_INSTALL_FULL_BINDIR}")
target_compile_definitions(ringtrace_python PRIVATE
  "RINGTRACE_VERSION=\"${ringtrace_version}\""
  "RINGTRACE_ATTACH_TO_BIN=\"${attach_to_bin}\"")
# The interpreter has CPython's symbols. A path of the old kind lets its own path
# choose the C++ library, which in conda is newer than the system's.
target_link_options(ringtrace_python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map"
  LINKER:-z,undefs LINKER:--disable-new-dtags)
set_target_properties(ringtrace_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "$<1:${built}/ringtrace>"
  INSTALL_RPATH "$ORIGIN/${package_to_library}"
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON)

file(GLOB package_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  ringtrace/*.py ringtrace/*.pyi ringtrace/py.typed)
foreach(file IN LISTS package_files ITEMS startup/sitecustomize.py)
  add_custom_command(OUTPUT "${built}/${file}" DEPENDS "${file}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${file}" "${built}/${file}")
  target_sources(ringtrace_python PRIVATE "${built}/${file}")
endforeach()

if(RINGTRACE_INSTALL)
  install(TARGETS ringtrace_python DESTINATION "${package}")
  install(FILES ${package_files} DESTINATION "${package}")
  install(FILES startup/sitecustomize.py DESTINATION "${installed}/startup")
endif()
