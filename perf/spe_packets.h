// The packets of Arm's Statistical Profiling Extension (SPE), which picks one operation in every so
// many and writes a record of it. A record is a run of packets, closed by an end or a timestamp.

#ifndef FDO_PERF_SPE_PACKETS_H_
#define FDO_PERF_SPE_PACKETS_H_

#include <array>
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

// Where a record has its packets. A core writes only a few shapes of record, and checking for one
// is several times quicker than going from packet to packet.
struct SpeShape {
  static constexpr size_t kWords = 8;
  using Words = std::array<uint64_t, kWords>;

  Words mask = {};  // Of the bytes that are headers or padding.
  Words headers = {};
  uint8_t size = 0;  // 0 for no shape.
  // The offsets of the payloads. 0 for a packet that it lacks.
  uint8_t address = 0;
  uint8_t target = 0;
  uint8_t previous_target = 0;
  uint8_t context = 0;
  uint8_t branch = 0;
  uint8_t events = 0;
  uint8_t timestamp = 0;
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
  bool NextByPackets(SpeRecord& record);

  std::array<SpeShape, 8> shapes_;
  size_t shapes_learned_ = 0;
  std::string_view rest_;
  const char* record_ = rest_.data();
  uint64_t cut_records_ = 0;
  uint64_t unknown_packets_ = 0;
};

}  // namespace fdo

#endif  // FDO_PERF_SPE_PACKETS_H_
