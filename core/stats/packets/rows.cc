#include "core/stats/packets/rows.h"

#include "absl/strings/str_format.h"

namespace ringtrace::internal {

std::string PacketCell(const PacketRow& row, const PacketColumn& column) {
  return absl::StrFormat("%.*f", column.decimals, row.*column.value);
}

}  // namespace ringtrace::internal
