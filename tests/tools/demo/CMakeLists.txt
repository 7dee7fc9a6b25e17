if(TARGET ringtrace_demo)
  ringtrace_add_test(demo_test LIBRARIES demo_parts
    PROGRAMS ringtrace_demo ringtrace_demo_off)
endif()
