#include "perf/spe_packets.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/byte_cursor.h"

namespace fdo {
namespace {

enum class Packet : uint8_t {
  kUnknown,
  kUnused,  // Latencies, data addresses and data sources.
  kPadding,
  kEnd,
  kTimestamp,
  kPrefix,  // Widens the index in the next header.
  kAddress,
  kTarget,
  kPreviousTarget,
  kContext,
  kBranch,
  kOtherOperation,
  kEvents,
};

constexpr Packet PacketOf(unsigned header) {
  if (header == 0x00) return Packet::kPadding;
  if (header == 0x01) return Packet::kEnd;
  if (header == 0x71) return Packet::kTimestamp;
  if (header == 0xb0) return Packet::kAddress;
  if (header == 0xb1) return Packet::kTarget;
  if (header == 0xb4) return Packet::kPreviousTarget;
  if (header == 0x4a) return Packet::kBranch;
  if ((header & 0xfc) == 0x20) return Packet::kPrefix;
  if ((header & 0xfc) == 0x48) return Packet::kOtherOperation;
  if ((header & 0xfc) == 0x64) return Packet::kContext;
  if ((header & 0xcf) == 0x42) return Packet::kEvents;
  const bool unused = (header & 0xf8) == 0xb0 || (header & 0xf8) == 0x98 || (header & 0xcf) == 0x43;
  return unused ? Packet::kUnused : Packet::kUnknown;
}

struct Header {
  Packet packet;
  uint8_t payload_size;  // The header gives it, so a packet of a later core can be skipped.
};

constexpr std::array<Header, 256> kHeaders = [] {
  std::array<Header, 256> headers{};
  for (unsigned i = 0; i < headers.size(); ++i) {
    headers[i] = {PacketOf(i), static_cast<uint8_t>(i < 0x40 ? 0 : 1 << (i >> 4 & 3))};
  }
  return headers;
}();

constexpr uint64_t kConditional = 1 << 0;
constexpr uint64_t kRetired = 1 << 1;
constexpr uint64_t kNotTaken = 1 << 6;
constexpr uint64_t kMispredicted = 1 << 7;

// The next eight bytes, with zeros for those past the end.
uint64_t WordAt(const char* at, const char* end) {
  if (end - at >= 8) [[likely]]
    return Load<uint64_t>(at);
  std::array<char, 8> padded{};
  std::copy(at, end, padded.begin());
  return Load<uint64_t>(padded.data());
}

// The top byte holds the exception level. In the kernel's addresses it is all ones.
RuntimeAddress AddressIn(uint64_t payload) { return static_cast<int64_t>(payload << 8) >> 8; }

const char* SkipPadding(const char* at, const char* end) {
  while (at < end) {
    const uint64_t word = WordAt(at, end);
    if (word != 0) return at + std::countr_zero(word) / 8;
    at += std::min<ptrdiff_t>(8, end - at);
  }
  return end;
}

// What a record's packets have said so far.
struct OpenRecord {
  SpeRecord record;
  bool has_address = false;
  bool has_kind = false;
  bool is_conditional = false;

  void Add(Packet packet, uint64_t payload) {
    switch (packet) {
      case Packet::kAddress:
        has_address = true;
        record.address = AddressIn(payload);
        break;
      case Packet::kTarget:
        record.target = AddressIn(payload);
        break;
      case Packet::kPreviousTarget:
        record.previous_target = AddressIn(payload);
        break;
      case Packet::kContext:
        record.thread = static_cast<uint32_t>(payload);
        break;
      case Packet::kBranch:
        has_kind = record.is_branch = true;
        is_conditional = (payload & kConditional) != 0;
        break;
      case Packet::kOtherOperation:
        has_kind = true;
        break;
      case Packet::kEvents:
        record.retired = (payload & kRetired) != 0;
        record.not_taken = (payload & kNotTaken) != 0;
        record.mispredicted = (payload & kMispredicted) != 0;
        break;
      case Packet::kTimestamp:
        record.ticks = payload;
        break;
      default:
        break;
    }
  }
};

}  // namespace

bool SpeDecoder::Next(SpeRecord& record) {
  const char* const end = rest_.data() + rest_.size();
  const char* at = record_ = SkipPadding(rest_.data(), end);
  OpenRecord open;
  while (at < end) {
    const char* const start = at;
    Header header = kHeaders[static_cast<uint8_t>(*at++)];
    if (header.packet == Packet::kPadding) {
      at = SkipPadding(at, end);
      continue;
    }
    if (header.packet == Packet::kPrefix && at < end) {
      header = kHeaders[static_cast<uint8_t>(*at++)];
      if (*start != 0x20) header.packet = Packet::kUnused;
    }
    if (header.payload_size > end - at) break;
    if (header.packet == Packet::kAddress && open.has_address) [[unlikely]] {
      ++cut_records_;
      open = {};
      record_ = start;
    }
    unknown_packets_ += header.packet == Packet::kUnknown ? 1 : 0;
    // No field is narrower than the bits that are read of it.
    open.Add(header.packet, WordAt(at, end));
    at += header.payload_size;
    if (header.packet != Packet::kEnd && header.packet != Packet::kTimestamp) continue;
    if (open.has_address && open.has_kind) [[likely]] {
      record = open.record;
      // Some cores set the event on unconditional branches too.
      record.not_taken &= open.is_conditional;
      rest_ = {at, end};
      return true;
    }
    ++cut_records_;
    open = {};
    at = record_ = SkipPadding(at, end);
  }
  rest_ = {end, end};
  return false;
}

}  // namespace fdo
