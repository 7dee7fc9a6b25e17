# Chooses between the system's copy of a library and a pinned release.

# ringtrace_choose(NAME INSTALLED LEAST PACKAGE URL SHA256)
# INSTALLED is the system's version, if it has one, and PACKAGE is Debian's name.
# Sets NAME_source to a folder of sources, if the system's copy will not do, or
# NAME_missing to the reason that there is neither.
#
# It obeys FetchContent's variables but does not use it, since there a failed
# download is fatal, and most parts are optional.
function(ringtrace_choose name installed least package url sha256)
  string(TOUPPER "FETCHCONTENT_SOURCE_DIR_${name}" given)
  set(source "${${given}}")
  set(missing "")
  # Read here, or CMake warns that it is unused when nothing is fetched.
  set(disconnected "${FETCHCONTENT_FULLY_DISCONNECTED}")
  if(source AND NOT IS_DIRECTORY "${source}")
    message(FATAL_ERROR "${given} is not a folder: ${source}")
  elseif(NOT source AND NOT installed VERSION_GREATER_EQUAL least)
    set(cause "the system has none")
    if(installed)
      set(cause "the system's is too old (${installed})")
    endif()
    message(STATUS "Of ${name}, ${cause}")
    _ringtrace_download(${name} "${url}" ${sha256})
    if(failure)
      string(CONCAT missing "${name} ${least} or later: ${cause}, and ${failure}. "
        "Install ${package}, if yours is new enough, or unpack ${url} and set "
        "${given} to that folder")
    endif()
  elseif(NOT source)
    message(VERBOSE "Using ${name} ${installed}")
  endif()
  set(${name}_source "${source}" PARENT_SCOPE)
  set(${name}_missing "${missing}" PARENT_SCOPE)
endfunction()

# Sets `source` or `failure`.
function(_ringtrace_download name url sha256)
  set(folder "${PROJECT_BINARY_DIR}/fetched/${name}-${sha256}")
  set(failure "" PARENT_SCOPE)
  if(NOT IS_DIRECTORY "${folder}")
    if(disconnected)
      set(failure "FETCHCONTENT_FULLY_DISCONNECTED forbids fetching it" PARENT_SCOPE)
      return()
    endif()
    message(STATUS "Fetching ${url}")
    file(DOWNLOAD "${url}" "${folder}.tar.gz"
      STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code reason)
    if(NOT code EQUAL 0)
      set(failure "fetching it failed with ${reason}" PARENT_SCOPE)
      return()
    endif()
    file(SHA256 "${folder}.tar.gz" actual)
    if(NOT actual STREQUAL sha256)
      set(failure "the fetched file has the wrong SHA-256" PARENT_SCOPE)
      return()
    endif()
    # Renamed at the end, so that an interrupted try leaves no half of a folder.
    file(ARCHIVE_EXTRACT INPUT "${folder}.tar.gz" DESTINATION "${folder}.part")
    file(GLOB top "${folder}.part/*")
    file(RENAME "${top}" "${folder}")
  endif()
  set(source "${folder}" PARENT_SCOPE)
endfunction()

# ringtrace_installed_version(PACKAGE LEAST)
# Sets `installed` to the version of a CMake package, preferring one that is new
# enough, which find_package will then take. It loads none, since the targets of
# an old one would clash with those of the release that replaces it.
function(ringtrace_installed_version package least)
  set(installed "")
  find_package(${package} 999999999 EXACT CONFIG QUIET)
  foreach(version config IN ZIP_LISTS
      ${package}_CONSIDERED_VERSIONS ${package}_CONSIDERED_CONFIGS)
    set(installed "${version}")
    get_filename_component(folder "${config}" DIRECTORY)
    # Abseil has no version before 20210324, which added this, or between releases.
    if(version STREQUAL unknown AND package STREQUAL absl)
      file(STRINGS "${folder}/abslTargets.cmake" recent REGEX absl::cleanup)
      if(recent)
        set(installed ${least})
      endif()
    endif()
    if(installed VERSION_GREATER_EQUAL least)
      set(${package}_DIR "${folder}" CACHE PATH "Where ${package}'s package is" FORCE)
      break()
    endif()
  endforeach()
  set(installed "${installed}" PARENT_SCOPE)
endfunction()
