find_program(NODE_PROGRAM NAMES node nodejs)

# Loads the files among the further arguments in Chrome DevTools' trace engine.
function(ringtrace_add_viewer_test name)
  set(command "${NODE_PROGRAM}"
    "${PROJECT_SOURCE_DIR}/tests/viewer/check_trace.mjs" ${ARGN})
  if(NOT NODE_PROGRAM)
    set(command "${CMAKE_COMMAND}" -E echo "skipped: node is not installed")
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "skipped: " LABELS viewer TIMEOUT 120)
endfunction()

add_executable(viewer_scene viewer_scene.cc)
target_include_directories(viewer_scene PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(viewer_scene PRIVATE ringtrace_internal)
add_test(NAME Viewer.SceneIsWritten
  COMMAND viewer_scene "${CMAKE_CURRENT_BINARY_DIR}/scene")
set_tests_properties(Viewer.SceneIsWritten PROPERTIES
  FIXTURES_SETUP viewer_scene LABELS viewer)

ringtrace_add_viewer_test(Viewer.EverySpanIsUnderItsParent
  --named-parents "${CMAKE_CURRENT_BINARY_DIR}/scene.chrome.json")
set_tests_properties(Viewer.EverySpanIsUnderItsParent PROPERTIES
  FIXTURES_REQUIRED viewer_scene)

ringtrace_add_viewer_test(Viewer.TheCheckFindsAnOverlap
  "${CMAKE_CURRENT_SOURCE_DIR}/overlap.json")
set_tests_properties(Viewer.TheCheckFindsAnOverlap PROPERTIES
  PASS_REGULAR_EXPRESSION "\"second\" at 15 is not in the tree")

ringtrace_add_viewer_test(Viewer.TheCheckFindsAChildBeforeItsTiedParent
  --named-parents "${CMAKE_CURRENT_SOURCE_DIR}/child_first.json")
set_tests_properties(Viewer.TheCheckFindsAChildBeforeItsTiedParent PROPERTIES
  PASS_REGULAR_EXPRESSION "is wrongly under \"child<parent\"")

if(TARGET ringtrace_demo)
  add_test(NAME Viewer.DemoIsRecorded
    COMMAND ringtrace_demo --size 32 --runs 3 --warmup 1
      --output "${CMAKE_CURRENT_BINARY_DIR}/demo")
  set_tests_properties(Viewer.DemoIsRecorded PROPERTIES
    FIXTURES_SETUP viewer_demo LABELS viewer TIMEOUT 300)
  ringtrace_add_viewer_test(Viewer.EverySpanOfTheDemoIsShown
    "${CMAKE_CURRENT_BINARY_DIR}/demo.chrome.json")
  set_tests_properties(Viewer.EverySpanOfTheDemoIsShown PROPERTIES
    FIXTURES_REQUIRED viewer_demo)
endif()

# The page is the same on every target, so other builds leave these out.
if(CMAKE_CROSSCOMPILING OR RINGTRACE_SANITIZE)
  return()
endif()

# Runs the further arguments with Node.js, unless `missing` names something.
function(ringtrace_add_page_test name missing)
  set(command "${NODE_PROGRAM}" ${ARGN})
  if(NOT NODE_PROGRAM)
    set(missing node)
  endif()
  if(missing)
    set(command "${CMAKE_COMMAND}" -E echo "skipped: ${missing} is not installed")
  endif()
  add_test(NAME ${name} COMMAND ${command}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "skipped: " LABELS viewer TIMEOUT 300)
endfunction()

set(tsc "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/typescript/bin/tsc")
set(missing "")
if(NOT EXISTS "${tsc}")
  set(missing "typescript (npm ci in tests/viewer, then configure again)")
endif()
ringtrace_add_page_test(Page.ScriptsHaveTheRightTypes "${missing}" "${tsc}")

find_program(CHROMIUM_PROGRAM NAMES chromium chromium-browser google-chrome)
set(missing "")
if(NOT CHROMIUM_PROGRAM)
  set(missing chromium)
endif()
set(pages "${CMAKE_CURRENT_BINARY_DIR}/scene")
if(TARGET ringtrace_demo)
  list(APPEND pages "${CMAKE_CURRENT_BINARY_DIR}/demo")
endif()
ringtrace_add_page_test(Page.WorksInABrowser "${missing}"
  check_page.mjs "${CHROMIUM_PROGRAM}" ${pages})
set_tests_properties(Page.WorksInABrowser PROPERTIES
  FIXTURES_REQUIRED "viewer_scene;viewer_demo")
