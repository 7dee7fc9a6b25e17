// The table of MediaPipe's reporter: a row for each node, from PROCESS tasks.

#ifndef RINGTRACE_CORE_STATS_PACKETS_ROWS_H_
#define RINGTRACE_CORE_STATS_PACKETS_ROWS_H_

#include <string>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// Times are microseconds, and rates per second. docs/outputs.md defines each.
struct PacketRow {
  std::string calculator;  // The node's name, as the user gave it.
  double completed = 0;
  double counter = 0;
  double dropped = 0;
  double fps = 0;
  double frequency = 0;
  double input_latency_mean = 0;
  double input_latency_stddev = 0;
  double input_latency_total = 0;
  double processing_rate = 0;
  double thread_count = 0;
  double time_mean = 0;
  double time_percent = 0;
  double time_stddev = 0;
  double time_total = 0;
};

struct PacketColumn {
  absl::string_view name;
  double PacketRow::*value;
  int decimals;
};

// Those after "calculator", in the reporter's order.
inline constexpr PacketColumn kPacketColumns[] = {
    {"completed", &PacketRow::completed, 0},
    {"counter", &PacketRow::counter, 0},
    {"dropped", &PacketRow::dropped, 0},
    {"fps", &PacketRow::fps, 2},
    {"frequency", &PacketRow::frequency, 2},
    {"input_latency_mean", &PacketRow::input_latency_mean, 2},
    {"input_latency_stddev", &PacketRow::input_latency_stddev, 2},
    {"input_latency_total", &PacketRow::input_latency_total, 0},
    {"processing_rate", &PacketRow::processing_rate, 2},
    {"thread_count", &PacketRow::thread_count, 2},
    {"time_mean", &PacketRow::time_mean, 2},
    {"time_percent", &PacketRow::time_percent, 2},
    {"time_stddev", &PacketRow::time_stddev, 2},
    {"time_total", &PacketRow::time_total, 0},
};

// The value with the reporter's rounding. It is also a JSON number.
std::string PacketCell(const PacketRow& row, const PacketColumn& column);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_ROWS_H_
