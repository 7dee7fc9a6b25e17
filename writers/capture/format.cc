#include "writers/capture/format.h"

namespace ringtrace::internal::capture {
namespace {

// Row n holds the remainder of each byte followed by n zero bytes, so that
// eight bytes take eight independent look-ups.
using CrcTable = std::array<std::array<uint32_t, 256>, 8>;

constexpr CrcTable MakeCrcTable() {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  CrcTable table = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit)
        crc = crc >> 1 ^ (crc & 1) * kPolynomial;
      row[byte] = crc;
    }
  }
  return table;
}

constexpr CrcTable kCrcTable = MakeCrcTable();

uint32_t CrcOfFour(uint32_t bytes, size_t zeros) {
  return kCrcTable[zeros + 3][bytes & 0xFF] ^
         kCrcTable[zeros + 2][bytes >> 8 & 0xFF] ^
         kCrcTable[zeros + 1][bytes >> 16 & 0xFF] ^
         kCrcTable[zeros][bytes >> 24];
}

}  // namespace

uint32_t ChecksumOf(absl::string_view chunk) {
  chunk.remove_prefix(offsetof(ChunkHeader, version));
  uint32_t crc = ~uint32_t{0};
  for (uint32_t words[2]; chunk.size() >= sizeof(words);
       chunk.remove_prefix(sizeof(words))) {
    std::memcpy(words, chunk.data(), sizeof(words));
    crc = CrcOfFour(words[1], 0) ^ CrcOfFour(words[0] ^ crc, 4);
  }
  for (const char byte : chunk) {
    crc = crc >> 8 ^ kCrcTable[0][(crc ^ static_cast<uint8_t>(byte)) & 0xFF];
  }
  return ~crc;
}

}  // namespace ringtrace::internal::capture
