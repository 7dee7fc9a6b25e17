#ifndef RINGTRACE_TESTS_WRITERS_CAPTURE_FUZZ_H_
#define RINGTRACE_TESTS_WRITERS_CAPTURE_FUZZ_H_

#include <cstddef>
#include <cstdint>
#include <string>

// Replays any bytes into the assembler and the statistics. fuzz.sh runs it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace ringtrace::test {

// Cuts `bytes` at each marker, and gives each piece its size and checksum.
std::string MendChunks(std::string bytes);

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_WRITERS_CAPTURE_FUZZ_H_
