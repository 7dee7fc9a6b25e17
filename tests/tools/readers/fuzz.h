// The libFuzzer target for all that ringtrace parses. fuzz.sh runs it.

#ifndef RINGTRACE_TESTS_TOOLS_READERS_FUZZ_H_
#define RINGTRACE_TESTS_TOOLS_READERS_FUZZ_H_

#include <cstddef>
#include <cstdint>
#include <string>

// Reads any bytes as an execution-time file, and as a trace into the
// statistics. After "BOX:" they are a black box: state.json, definitions.jsonl
// and the rings, with "BOX:" between them. Aborts at an impossible result.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace ringtrace::test {

// Cuts a capture at each marker, and gives each piece its size and checksum.
std::string MendChunks(std::string bytes);

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_TOOLS_READERS_FUZZ_H_
