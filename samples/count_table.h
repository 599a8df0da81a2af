// The hash table of the counting loop: 96-bit keys to counts, in 16-byte slots.

#ifndef FDO_SAMPLES_COUNT_TABLE_H_
#define FDO_SAMPLES_COUNT_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/count.h"

namespace fdo {

class CountTable {
 public:
  struct Key {
    uint64_t wide;
    uint32_t narrow;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  // A key, and the first slot that it could be in. Any Add may invalidate that, which is harmless.
  struct Lookup {
    uint64_t wide;
    uint32_t narrow;
    uint32_t slot;
  };

  // The hash is the sum of a key's three words, lowest first, times these. A slot is its high bits.
  // Vector instructions multiply no more than 32 bits.
  static constexpr std::array<uint32_t, 3> kFactors = {0x9e3779b1, 0x85ebca77, 0xc2b2ae3d};
  unsigned shift() const { return shift_; }

  // Makes lookups. It is a copy of the table's layout, which a loop can keep in registers.
  auto Locator() const {
    return [slots = slots_.data(), shift = shift_](Key key) {
      const uint32_t slot = Hash(key) >> shift;
      __builtin_prefetch(slots + slot);
      return Lookup{key.wide, key.narrow, slot};
    };
  }

  // Adds 1 for each. Where speculative store bypass is off, as in many virtual machines, a load
  // waits for the addresses of all earlier stores, so those are best worked out beforehand.
  void Increment(std::span<Lookup> lookups);

  // `key.wide` must not be all ones.
  void Add(Key key, Count count) {
    // Nearly every hot key sits in its first slot.
    if (count != 1 || !slots_[Hash(key) >> shift_].TryIncrement(key)) ProbeAndAdd(key, count);
  }

  // Calls `visit(key, count)`. A key with a large count comes twice, with two parts of it.
  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (const Slot& slot : slots_) {
      if (slot.count != 0) visit(Key{slot.wide, slot.narrow}, Count{slot.count});
    }
    for (const auto& [key, count] : overflow_) visit(key, count);
  }

 private:
  static constexpr uint64_t kUnused = ~uint64_t{0};
  static constexpr unsigned kInitialBits = 10;

  struct Slot {
    uint64_t wide = kUnused;
    uint32_t narrow = 0;
    uint32_t count = 0;

    bool TryIncrement(Key key) {
      if (wide != key.wide || narrow != key.narrow || count == UINT32_MAX) return false;
      ++count;
      return true;
    }
  };

  static uint32_t Hash(Key key) {
    return static_cast<uint32_t>(key.wide) * kFactors[0] +
           static_cast<uint32_t>(key.wide >> 32) * kFactors[1] + key.narrow * kFactors[2];
  }

  Slot& Probe(Key key);
  void ProbeAndAdd(Key key, Count count);
  void Grow();

  std::vector<Slot> slots_{size_t{1} << kInitialBits};
  unsigned shift_ = 32 - kInitialBits;
  size_t used_ = 0;
  std::map<Key, Count> overflow_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_COUNT_TABLE_H_
