// .pseudo_probe holds a record for each stretch of code that has a symbol:
//
//   record  = GUID, number of probes, number of inlinees, probe..., inlinee...
//   inlinee = index of the call, record
//   probe   = index, flags, address, [discriminator]
//
// An address is the distance from the previous probe, or at first from the symbol with the record's
// GUID. A sentinel probe names another symbol to count from, as for a cold part or a renamed
// function. Before clang 16, a section's first probe had an absolute address, and records went on
// from each other.

#include "symbolize/pseudo_probes.h"

#include <elf.h>
#include <llvm/Support/MD5.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "base/byte_cursor.h"
#include "base/text.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

constexpr uint8_t kKindBits = 0x0f;
constexpr uint8_t kSentinel = 0x20;
constexpr uint8_t kHasDiscriminator = 0x40;
constexpr uint8_t kAddressIsDistance = 0x80;
constexpr size_t kMaxProbeDepth = 500;

// The symbols that records count from.
class Anchors {
 public:
  Anchors(std::span<const ElfSymbol> symbols, const IntervalMap<bool>& sampled) {
    const auto is_code = [](const ElfSymbol& symbol) {
      return symbol.section != SHN_UNDEF && (symbol.type == STT_FUNC || symbol.type == STT_NOTYPE);
    };
    std::unordered_map<std::string_view, Namesakes*> wanted;
    for (const ElfSymbol& symbol : symbols) {
      if (is_code(symbol) && sampled.Find(symbol.address) != nullptr) {
        const uint64_t guid = GuidOf(symbol.name);
        wanted[symbol.name] = &by_guid_[guid];
        const std::string_view whole = WholeOfOutlinedPart(symbol.name);
        if (!whole.empty()) origins_[guid] = GuidOf(whole);
      }
    }
    for (const ElfSymbol& symbol : symbols) {
      const auto found = wanted.find(symbol.name);
      if (found != wanted.end() && is_code(symbol))
        found->second->addresses.push_back(symbol.address);
    }
  }

  // Static functions may share a name. Their records and symbols both come in the order of linking.
  // One symbol may have records of several functions, where inlined code lost its call.
  std::optional<ElfAddress> Take(uint64_t guid, uint64_t record_guid) {
    const auto found = by_guid_.find(guid);
    if (found == by_guid_.end()) return std::nullopt;
    auto& [addresses, taken] = found->second;
    const size_t earlier = taken[record_guid]++;
    return earlier < addresses.size() ? std::optional(addresses[earlier]) : std::nullopt;
  }

  // The calls in an outlined part are filed under its symbol, but keep the indices that they
  // had in the function that it came from.
  uint64_t OriginOf(uint64_t guid) const {
    const auto origin = origins_.find(guid);
    return origin == origins_.end() ? guid : origin->second;
  }

 private:
  struct Namesakes {
    std::vector<ElfAddress> addresses;
    std::map<uint64_t, size_t> taken;
  };

  std::unordered_map<uint64_t, Namesakes> by_guid_;
  std::unordered_map<uint64_t, uint64_t> origins_;
};

class ProbeDecoder {
 public:
  ProbeDecoder(std::span<const ElfSymbol> symbols, const IntervalMap<bool>& sampled,
               std::deque<ProbeScope>& scopes, std::vector<Probe>& probes)
      : anchors_(symbols, sampled), sampled_(sampled), scopes_(scopes), probes_(probes) {}

  void ReadSection(ByteCursor cursor) {
    while (!cursor.at_end()) {
      starts_record_ = true;
      ReadRecord(cursor, 0);
    }
  }

 private:
  struct Level {
    uint64_t guid;
    uint32_t call_index;
    ProbeScope* scope;  // Null until it has a probe that we keep.
  };

  void ReadRecord(ByteCursor& cursor, uint32_t call_index) {
    if (levels_.size() == kMaxProbeDepth) cursor.FailDamaged("inlined calls nest too deeply");
    levels_.push_back({cursor.U64(), call_index, nullptr});
    const uint64_t probes = cursor.Uleb128();
    const uint64_t inlinees = cursor.Uleb128();
    for (uint64_t i = 0; i < probes; ++i) ReadProbe(cursor);
    for (uint64_t i = 0; i < inlinees; ++i) ReadRecord(cursor, cursor.Uleb128());
    levels_.pop_back();
  }

  void ReadProbe(ByteCursor& cursor) {
    Probe probe{.index = static_cast<uint32_t>(cursor.Uleb128())};
    const uint8_t flags = cursor.U8();
    if ((flags & kKindBits) > static_cast<uint8_t>(ProbeKind::kDirectCall)) {
      cursor.FailDamaged("a probe is of an unknown kind");
    }
    const bool is_first = std::exchange(starts_record_, false);
    if ((flags & kAddressIsDistance) != 0) {
      if (is_first && !is_absolute_) address_ = anchors_.Take(levels_[0].guid, levels_[0].guid);
      const int64_t distance = cursor.Sleb128();
      if (address_) *address_ += distance;
    } else if ((flags & kSentinel) != 0) {
      address_ = anchors_.Take(cursor.U64(), levels_[0].guid);
    } else {
      address_ = cursor.U64();
      is_absolute_ = true;
    }
    if ((flags & kHasDiscriminator) != 0) probe.discriminator = cursor.Uleb128();
    if (!address_ || (flags & kSentinel) != 0 || sampled_.Find(*address_) == nullptr) return;
    probe.address = *address_;
    probe.kind = static_cast<ProbeKind>(flags & kKindBits);
    probe.scope = ScopeAt(levels_.size() - 1);
    probes_.push_back(probe);
  }

  // The parts of a split function share their scopes.
  ProbeScope* ScopeAt(size_t depth) {
    Level& level = levels_[depth];
    if (level.scope != nullptr) return level.scope;
    const ProbeScope* parent = depth == 0 ? nullptr : ScopeAt(depth - 1);
    const uint64_t guid = anchors_.OriginOf(level.guid);
    ProbeScope*& scope = known_[{parent, level.call_index, guid}];
    if (scope == nullptr) {
      scope = &scopes_.emplace_back(
          ProbeScope{.guid = guid, .parent = parent, .call_index = level.call_index});
    }
    return level.scope = scope;
  }

  Anchors anchors_;
  const IntervalMap<bool>& sampled_;
  std::deque<ProbeScope>& scopes_;
  std::vector<Probe>& probes_;
  std::map<std::tuple<const ProbeScope*, uint32_t, uint64_t>, ProbeScope*> known_;
  std::vector<Level> levels_;
  std::optional<ElfAddress> address_;  // Unknown in a record that counts from unsampled code.
  bool starts_record_ = false;
  bool is_absolute_ = false;
};

}  // namespace

uint64_t GuidOf(std::string_view name) { return llvm::MD5Hash(name); }

void ForEachProbeDescriptor(
    const ProbeSections& sections,
    const std::function<void(uint64_t guid, uint64_t checksum, std::string_view name)>& visit) {
  ByteCursor cursor(sections.descriptors, sections.source, sections.byte_order);
  while (!cursor.at_end()) {
    const uint64_t guid = cursor.U64();
    const uint64_t checksum = cursor.U64();
    visit(guid, checksum, cursor.Bytes(cursor.Uleb128()));
  }
}

ProbeSections FindProbeSections(const Binary& binary) {
  ProbeSections sections{.descriptors = binary.SectionBytes(".pseudo_probe_desc")};
  for (const ElfFile* file : {&binary.elf(), &binary.debug_elf()}) {
    if (!sections.probes.empty()) break;
    sections.source = StrCat(file->path(), ": pseudo probes");
    sections.byte_order = file->byte_order();
    for (const ElfSection& section : file->sections()) {
      if (section.name == ".pseudo_probe" && !section.bytes.empty()) {
        sections.probes.push_back(section.bytes);
      }
    }
  }
  return sections;
}

PseudoProbes::PseudoProbes(const Binary& binary, const IntervalMap<bool>& sampled)
    : PseudoProbes(FindProbeSections(binary), binary.ReadSymbols(), sampled) {}

PseudoProbes::PseudoProbes(const ProbeSections& sections, std::span<const ElfSymbol> symbols,
                           const IntervalMap<bool>& sampled) {
  ProbeDecoder decoder(symbols, sampled, scopes_, probes_);
  for (const std::string_view bytes : sections.probes) {
    decoder.ReadSection({bytes, sections.source, sections.byte_order});
  }
  Describe(sections);
  std::erase_if(probes_, [](const Probe& probe) { return probe.scope->name.empty(); });
  std::ranges::stable_sort(probes_, {}, &Probe::address);
  // The scopes are ours; only the view that a probe gives of them is constant.
  for (const Probe& probe : probes_) const_cast<ProbeScope*>(probe.scope)->probes.push_back(&probe);
}

// A descriptor is a GUID, a checksum and a name with its length.
void PseudoProbes::Describe(const ProbeSections& sections) {
  std::unordered_map<uint64_t, std::pair<std::string_view, uint64_t>> descriptors;
  for (const ProbeScope& scope : scopes_) descriptors[scope.guid];
  ForEachProbeDescriptor(sections, [&](uint64_t guid, uint64_t checksum, std::string_view name) {
    const auto wanted = descriptors.find(guid);
    if (wanted != descriptors.end() && wanted->second.first.empty()) {
      wanted->second = {name, checksum};
    }
  });
  undescribed_functions_ =
      std::ranges::count_if(descriptors, [](const auto& one) { return one.second.first.empty(); });
  for (ProbeScope& scope : scopes_) {
    if (scope.parent != nullptr && scope.parent->name.empty()) continue;
    std::tie(scope.name, scope.checksum) = descriptors[scope.guid];
  }
}

std::span<const Probe> PseudoProbes::In(ElfAddress first, ElfAddress last) const {
  const auto begin = std::ranges::lower_bound(probes_, first, {}, &Probe::address);
  return {begin, std::ranges::upper_bound(begin, probes_.end(), last, {}, &Probe::address)};
}

const Probe* PseudoProbes::CallAt(ElfAddress address) const {
  for (const Probe& probe : In(address, address)) {
    if (probe.kind != ProbeKind::kBlock) return &probe;
  }
  return nullptr;
}

}  // namespace fdo
