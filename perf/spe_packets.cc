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

// The payload of each packet that a record has. No field is narrower than the bits that are read.
struct Payloads {
  std::optional<uint64_t> address;
  uint64_t target = 0;
  uint64_t previous_target = 0;
  std::optional<uint64_t> context;
  std::optional<uint64_t> branch;
  uint64_t events = kRetired;
  uint64_t timestamp = 0;

  void WriteTo(SpeRecord& record) const {
    record.address = AddressIn(address.value_or(0));
    record.target = AddressIn(target);
    record.previous_target = AddressIn(previous_target);
    record.ticks = timestamp;
    record.thread = context;
    record.retired = (events & kRetired) != 0;
    record.is_branch = branch.has_value();
    // Some cores set the event on unconditional branches too.
    record.not_taken = (events & kNotTaken) != 0 && (branch.value_or(0) & kConditional) != 0;
    record.mispredicted = (events & kMispredicted) != 0;
  }
};

constexpr size_t kLongestShape = sizeof(SpeShape::Words);

bool HasShape(const char* at, const SpeShape& shape) {
  uint64_t differences = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < SpeShape::kWords; ++i) {
    differences |= (Load<uint64_t>(at + 8 * i) ^ shape.headers[i]) & shape.mask[i];
  }
  return differences == 0;
}

Payloads ReadShaped(const char* at, const SpeShape& shape) {
  const auto read = [&](uint8_t offset, auto& payload) {
    if (offset != 0) payload = Load<uint64_t>(at + offset);
  };
  Payloads payloads;
  read(shape.address, payloads.address);
  read(shape.target, payloads.target);
  read(shape.previous_target, payloads.previous_target);
  read(shape.context, payloads.context);
  read(shape.branch, payloads.branch);
  read(shape.events, payloads.events);
  read(shape.timestamp, payloads.timestamp);
  return payloads;
}

// What a record's packets have said so far.
struct OpenRecord {
  Payloads payloads;
  bool has_kind = false;
  bool has_unknown_packet = false;
  SpeShape shape;
  uint64_t payload_bytes = 0;  // A bit for each, as far as a shape goes.

  void Add(Header header, size_t offset, uint64_t payload) {
    const auto take = [&](auto& field, uint8_t& place) {
      field = payload;
      place = offset;
    };
    if (offset < kLongestShape)
      payload_bytes |= ((uint64_t{1} << header.payload_size) - 1) << offset;
    has_kind |= header.packet == Packet::kBranch || header.packet == Packet::kOtherOperation;
    has_unknown_packet |= header.packet == Packet::kUnknown;
    switch (header.packet) {
      case Packet::kAddress:
        return take(payloads.address, shape.address);
      case Packet::kTarget:
        return take(payloads.target, shape.target);
      case Packet::kPreviousTarget:
        return take(payloads.previous_target, shape.previous_target);
      case Packet::kContext:
        return take(payloads.context, shape.context);
      case Packet::kBranch:
        return take(payloads.branch, shape.branch);
      case Packet::kEvents:
        return take(payloads.events, shape.events);
      case Packet::kTimestamp:
        return take(payloads.timestamp, shape.timestamp);
      default:
        return;
    }
  }

  const SpeShape& FinishShape(std::string_view bytes) {
    shape.size = bytes.size();
    for (size_t i = 0; i < bytes.size(); ++i) {
      if ((payload_bytes >> i & 1) != 0) continue;
      shape.mask[i / 8] |= uint64_t{0xff} << i % 8 * 8;
      shape.headers[i / 8] |= uint64_t{static_cast<uint8_t>(bytes[i])} << i % 8 * 8;
    }
    return shape;
  }
};

}  // namespace

bool SpeDecoder::Next(SpeRecord& record) {
  const char* const end = rest_.data() + rest_.size();
  if (rest_.starts_with('\0')) rest_ = {SkipPadding(rest_.data(), end), end};
  if (rest_.size() < kLongestShape + sizeof(uint64_t)) return NextByPackets(record);
  for (const SpeShape& shape : shapes_) {
    if (shape.size == 0) break;
    if (!HasShape(rest_.data(), shape)) continue;
    record_ = rest_.data();
    ReadShaped(record_, shape).WriteTo(record);
    rest_.remove_prefix(shape.size);
    return true;
  }
  return NextByPackets(record);
}

bool SpeDecoder::NextByPackets(SpeRecord& record) {
  const char* const end = rest_.data() + rest_.size();
  const char* at = record_ = rest_.data();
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
    if (header.packet == Packet::kAddress && open.payloads.address) {
      ++cut_records_;
      open = {};
      record_ = start;
    }
    unknown_packets_ += header.packet == Packet::kUnknown ? 1 : 0;
    open.Add(header, at - record_, WordAt(at, end));
    at += header.payload_size;
    if (header.packet != Packet::kEnd && header.packet != Packet::kTimestamp) continue;
    if (open.payloads.address && open.has_kind) {
      open.payloads.WriteTo(record);
      rest_ = {at, end};
      if (const std::string_view bytes(record_, at);
          bytes.size() <= kLongestShape && !open.has_unknown_packet) {
        shapes_[shapes_learned_++ % shapes_.size()] = open.FinishShape(bytes);
      }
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
