ringtrace_folder(writers
  USES flush stats
  SOURCES
    config.cc config.h formats.cc formats.h writer.h)

foreach(folder text file timeline report capture compat live)
  add_subdirectory(${folder})
endforeach()
