#include "core/stats/packets/rows.h"

#include "core/model/printed.h"

namespace ringtrace::internal {

std::string PacketCell(const PacketRow& row, const PacketColumn& column) {
  return Printed("%.*f", column.decimals, row.*column.value);
}

}  // namespace ringtrace::internal
