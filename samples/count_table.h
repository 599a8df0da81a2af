// The hash table of the counting loop: 96-bit keys to counts, in 16-byte slots.

#ifndef FDO_SAMPLES_COUNT_TABLE_H_
#define FDO_SAMPLES_COUNT_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <map>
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

  // The table's layout, copied so that a loop can keep it in registers. Any Add invalidates it.
  class Cursor {
   public:
    // Adds 1 if the key sits in its first slot, as nearly every hot key does.
    bool TryIncrement(Key key) const {
      Slot& slot = slots_[Hash(key) >> shift_];
      const uint32_t count = slot.count + 1;
      if (slot.wide != key.wide || slot.narrow != key.narrow || count == 0) return false;
      slot.count = count;
      return true;
    }

   private:
    friend CountTable;
    struct Slot {
      uint64_t wide = kUnused;
      uint32_t narrow = 0;
      uint32_t count = 0;
    };

    Slot* slots_ = nullptr;
    unsigned shift_ = 0;
  };

  Cursor cursor() {
    Cursor result;
    result.slots_ = slots_.data();
    result.shift_ = shift_;
    return result;
  }

  // `key.wide` must not be all ones.
  void Add(Key key, Count count);

  // Calls `visit(key, count)`. A key with a large count comes twice, with two parts of it.
  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (const Slot& slot : slots_) {
      if (slot.count != 0) visit(Key{slot.wide, slot.narrow}, Count{slot.count});
    }
    for (const auto& [key, count] : overflow_) visit(key, count);
  }

 private:
  using Slot = Cursor::Slot;
  static constexpr uint64_t kUnused = ~uint64_t{0};
  static constexpr unsigned kInitialBits = 10;

  static uint64_t Hash(Key key) {
    return key.wide * 0x9e3779b97f4a7c15 + key.narrow * 0xc2b2ae3d27d4eb4f;
  }

  Slot& Probe(Key key);
  void Grow();

  std::vector<Slot> slots_{size_t{1} << kInitialBits};
  unsigned shift_ = 64 - kInitialBits;
  size_t used_ = 0;
  std::map<Key, Count> overflow_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_COUNT_TABLE_H_
