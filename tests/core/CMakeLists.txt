add_executable(c_user include/c_user.c)
set_target_properties(c_user PROPERTIES
  C_STANDARD 11 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_compile_options(c_user PRIVATE -pedantic -Werror)
target_link_libraries(c_user PRIVATE ringtrace::ringtrace)

ringtrace_add_test(core_test SOURCES include/allocations.cc PROGRAMS c_user)
