#include "samples/count_table.h"

#include <new>
#include <utility>

namespace fdo {

CountTable::Slot& CountTable::Probe(Key key) {
  for (size_t i = Hash(key) >> shift_;; i = (i + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[i];
    if (slot.wide == kUnused || (slot.wide == key.wide && slot.narrow == key.narrow)) return slot;
  }
}

void CountTable::ProbeAndAdd(Key key, Count count) {
  Slot& slot = Probe(key);
  if (slot.wide == kUnused) {
    slot = {key.wide, key.narrow, 0};
    ++used_;
  }
  const Count sum = SaturatingAdd(slot.count, count);
  slot.count = sum > UINT32_MAX ? 0 : sum;
  if (sum > UINT32_MAX) AddTo(overflow_[key], sum);

  // A hotter key takes over the first slot. Probing still finds the other, as no gap opens.
  Slot& first = slots_[Hash(key) >> shift_];
  if (slot.count / 2 > first.count) std::swap(slot, first);
  if (used_ > slots_.size() / 3) Grow();
}

void CountTable::Increment(std::span<Lookup> lookups) {
  Slot* const slots = slots_.data();
  size_t missed = 0;
  for (const Lookup lookup : lookups) {
    if (!slots[lookup.slot].TryIncrement({lookup.wide, lookup.narrow})) [[unlikely]]
      lookups[missed++] = lookup;
  }
  for (const Lookup& lookup : lookups.first(missed)) ProbeAndAdd({lookup.wide, lookup.narrow}, 1);
}

void CountTable::Grow() {
  if (shift_ == 0) throw std::bad_alloc();
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  --shift_;
  for (const Slot& slot : old) {
    if (slot.wide != kUnused) Probe({slot.wide, slot.narrow}) = slot;
  }
}

}  // namespace fdo
