target_sources(ringtrace_attach PRIVATE ggml/hooks.cc ggml/load.cc)
# What the adapter takes for ggml's headers.
target_include_directories(ringtrace_attach PRIVATE ggml/include)
