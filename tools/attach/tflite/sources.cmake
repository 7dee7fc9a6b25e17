foreach(source added_profiler c_hooks cpp_hooks names node_timer python_calls)
  target_sources(ringtrace_attach PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${source}.cc")
endforeach()
