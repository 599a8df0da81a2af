#include "bolt/address_translation.h"

#include <algorithm>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

using Entry = TranslatedFragment::Entry;

constexpr uint32_t kNoteType = 1;

// The main fragments come first, then the split ones. Every address is a distance from the one
// before it, whether that was of a fragment or of an entry.
class TableParser {
 public:
  explicit TableParser(std::string_view table) : in_(table, kAddressTranslationSection) {}

  std::vector<TranslatedFragment> Parse() && {
    for (uint64_t count = in_.Uleb128(); count > 0; --count) ParseMainFragment();
    const size_t main_fragments = fragments_.size();
    uint64_t parent = 0;
    for (uint64_t count = in_.Uleb128(); count > 0; --count) {
      address_ += in_.Uleb128();
      parent += in_.Uleb128();
      if (parent >= main_fragments) in_.FailDamaged("a fragment has no function");
      const uint64_t first_original = in_.Uleb128();
      ParseEntries(fragments_[parent].address, first_original);
    }
    if (in_.Bytes(in_.remaining()).find_first_not_of('\0') != std::string_view::npos) {
      in_.FailDamaged("bytes are left over");
    }
    return std::move(fragments_);
  }

 private:
  void ParseMainFragment() {
    address_ += in_.Uleb128();
    const uint64_t hash = in_.U64();
    const uint64_t block_count = in_.Uleb128();
    uint64_t entry_points = in_.Uleb128();
    ParseEntries(address_, 0);
    TranslatedFragment& fragment = fragments_.back();
    fragment.hash = hash;
    fragment.block_count = block_count;
    for (uint32_t offset = 0; entry_points > 0; --entry_points) {
      offset += in_.Uleb128();
      fragment.entry_points.push_back(offset);
    }
    std::ranges::sort(fragment.entry_points);
  }

  // The leading entries that kept their places store no original offset, only a bit in a mask.
  // The others store the change in twice the original offset, plus one for a branch.
  void ParseEntries(ElfAddress function, uint64_t first_original) {
    TranslatedFragment fragment{address_, function};
    const uint64_t count = in_.Uleb128();
    const uint64_t unmoved = in_.Uleb128();
    in_.Expect(count, 1);
    if (unmoved > count) in_.FailDamaged("a count is too large");
    const std::string_view branch_mask = in_.Bytes((unmoved + 7) / 8);
    fragment.entries.reserve(count);
    uint32_t coded = 0;
    uint32_t block_index = 0;
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t step = in_.Uleb128();
      address_ += step;
      const uint64_t offset = address_ - fragment.address;
      if (step > UINT32_MAX || offset > UINT32_MAX) in_.FailDamaged("an offset is too large");
      coded = i < unmoved ? 2 * (offset + first_original) + (branch_mask[i / 8] >> i % 8 & 1)
                          : coded + static_cast<uint64_t>(in_.Sleb128());
      fragment.entries.push_back({static_cast<uint32_t>(offset), coded / 2, coded % 2 != 0});
      if (fragment.entries.back().is_branch) continue;
      fragment.entries.back().block_hash = in_.U64();
      block_index += in_.Uleb128();
      fragment.entries.back().block_index = block_index;
    }
    fragments_.push_back(std::move(fragment));
  }

  ByteCursor in_;
  ElfAddress address_ = 0;
  std::vector<TranslatedFragment> fragments_;
};

std::string_view TableOf(std::string_view note) {
  ByteCursor in(note, kAddressTranslationSection);
  const uint64_t name_size = in.U32();
  const uint32_t table_size = in.U32();
  if (in.U32() != kNoteType || in.PaddedString((name_size + 3) / 4 * 4) != "BOLT") {
    in.FailDamaged("not BOLT's note");
  }
  return in.Bytes(table_size);
}

// Before the first entry, nothing has moved.
Entry EntryFor(const std::vector<Entry>& entries, uint64_t offset) {
  const auto after = std::ranges::upper_bound(entries, offset, {}, &Entry::offset);
  const auto same = static_cast<uint32_t>(offset);
  return after == entries.begin() ? Entry{same, same} : after[-1];
}

}  // namespace

uint64_t TranslatedFragment::OriginalSource(uint64_t offset) const {
  return EntryFor(entries, offset).original;
}

uint64_t TranslatedFragment::OriginalTarget(uint64_t offset) const {
  const Entry entry = EntryFor(entries, offset);
  return entry.original + (offset - entry.offset);
}

AddressTranslation::AddressTranslation(std::string_view note, const std::string& path) {
  try {
    fragments_ = TableParser(TableOf(note)).Parse();
  } catch (const Error&) {
    // The table has no version, so another layout and damage look alike.
    Fail(path, ": cannot read its address translation table (", kAddressTranslationSection,
         "), which is damaged or not from llvm-bolt 19 to 22; optimise it again with one of "
         "those, or write --format=preagg for the perf2bolt that matches it");
  }
  std::ranges::stable_sort(fragments_, {}, &TranslatedFragment::address);
}

const TranslatedFragment* AddressTranslation::FragmentAt(ElfAddress address) const {
  // An empty fragment shares its address with the one after it.
  const auto found =
      std::ranges::equal_range(fragments_, address, {}, &TranslatedFragment::address);
  return found.empty() ? nullptr : &found.back();
}

}  // namespace fdo
