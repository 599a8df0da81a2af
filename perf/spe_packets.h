// The packets of Arm's Statistical Profiling Extension (SPE), which picks one operation in every so
// many and writes a record of it. A record is a run of packets, closed by an end or a timestamp.

#ifndef FDO_PERF_SPE_PACKETS_H_
#define FDO_PERF_SPE_PACKETS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/address.h"

namespace fdo {

struct SpeRecord {
  RuntimeAddress address = 0;
  RuntimeAddress target = 0;           // Of a branch; 0 if the record does not say.
  RuntimeAddress previous_target = 0;  // Of the last taken branch before it; likewise.
  uint64_t ticks = 0;                  // Likewise.
  std::optional<uint32_t> thread;
  bool retired = true;
  bool is_branch = false;
  bool not_taken = false;
  bool mispredicted = false;
};

class SpeDecoder {
 public:
  explicit SpeDecoder(std::string_view bytes) : rest_(bytes) {}

  // False when no whole record is left.
  bool Next(SpeRecord& record);

  // From the start of the record that Next last gave, or else could not finish, to the end.
  std::string_view from_record() const { return {record_, rest_.data() + rest_.size()}; }

  // What was skipped so far. A cut record lacks its address, its kind or its end.
  uint64_t cut_records() const { return cut_records_; }
  uint64_t unknown_packets() const { return unknown_packets_; }

 private:
  std::string_view rest_;
  const char* record_ = rest_.data();
  uint64_t cut_records_ = 0;
  uint64_t unknown_packets_ = 0;
};

}  // namespace fdo

#endif  // FDO_PERF_SPE_PACKETS_H_
