# Plain data, for folders that must not see the rest.
ringtrace_folder(layout
  SOURCES hash_map.h layout.h limits.h page_size.h ring_store.h)

ringtrace_folder(record HOT
  USES layout
  SOURCES
    clock.cc clock.h clock_aarch64.cc clock_generic.cc clock_x86_64.cc
    cold_section.cc cold_section.h describe.cc fault_counters.h life_cycle.h
    listener_timeout.h mailbox.cc mailbox.h name_table.cc name_table.h
    producer.cc producer.h queries.cc record.cc recording.h registry.cc
    registry.h ring.cc ring.h run_picker.cc run_picker.h sized.h threads.cc
    threads.h token_blocks.cc token_blocks.h usage.cc usage.h
    watch_request.h)
