// Finished spans that follow each other, hold nothing, and differ only in their
// ids and times. Most spans of a long trace are such, and here they take about
// five bytes each.

#ifndef RINGTRACE_CORE_MODEL_SPAN_SERIES_H_
#define RINGTRACE_CORE_MODEL_SPAN_SERIES_H_

#include <cstdint>
#include <string>
#include <utility>

#include "protozero/config.hpp"
// In protozero 1.7.0 the next header needs that one, and does not include it.
#include "protozero/buffer_string.hpp"
#include "protozero/varint.hpp"

namespace ringtrace::internal {

class SpanSeries {
 public:
  struct Item {
    uint32_t id = 0;
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
  };

  class Reader {
   public:
    // `begin_ns` is that of the first span.
    Reader(const SpanSeries& series, int64_t begin_ns)
        : at_(series.bytes_.data()),
          end_(at_ + series.bytes_.size()),
          end_ns_(begin_ns) {}

    // Sets the fields that `span` shares with an Item, or returns false.
    template <typename Span>
    bool Next(Span& span) {
      if (at_ == end_) return false;
      span.id = static_cast<uint32_t>(Take());
      span.begin_ns = end_ns_ + Take();
      span.end_ns = end_ns_ = span.begin_ns + Take();
      return true;
    }

   private:
    int64_t Take() {
      return static_cast<int64_t>(protozero::decode_varint(&at_, end_));
    }

    const char* at_;
    const char* end_;
    int64_t end_ns_;
  };

  // `pause_ns` is the time since the end of the one before, or 0 for the first.
  void Add(uint32_t id, int64_t pause_ns, int64_t duration_ns) {
    for (const int64_t number : {int64_t{id}, pause_ns, duration_ns}) {
      protozero::add_varint_to_buffer(&bytes_, static_cast<uint64_t>(number));
    }
    busy_ns_ += duration_ns;
  }

  // Replaces each id by what `map` returns for it.
  template <typename Map>
  void MapIds(Map map) {
    Item span;
    SpanSeries mapped;
    int64_t last_ns = 0;
    for (Reader reader(*this, 0); reader.Next(span); last_ns = span.end_ns) {
      mapped.Add(map(span.id), span.begin_ns - last_ns,
                 span.end_ns - span.begin_ns);
    }
    mapped.bytes_.shrink_to_fit();
    bytes_.swap(mapped.bytes_);
  }

  // The sum of their durations.
  int64_t busy_ns() const { return busy_ns_; }
  size_t bytes() const { return bytes_.size(); }

 private:
  std::string bytes_;
  int64_t busy_ns_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_SPAN_SERIES_H_
