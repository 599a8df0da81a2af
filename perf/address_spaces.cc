#include "perf/address_spaces.h"

#include <algorithm>
#include <utility>

#include "base/count.h"
#include "base/error.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

constexpr uint64_t kHugePageSize = 2 << 20;

AddressRange RangeOf(const ProcessChange& mapping) {
  return {mapping.start, SaturatingAdd(mapping.start, mapping.length)};
}

// A segment and the run-time address that its first byte has, or would have if it were mapped.
struct Placement {
  const CodeSpace::Segment* segment;
  RuntimeAddress start;

  AddressRange range() const {
    return {start, SaturatingAdd(start, segment->elf.addresses.size())};
  }
};

// Maps the part of `placement` that lies in `limits`. Returns false if there is none.
bool Map(AddressMaps& maps, Windows& windows, Placement placement, AddressRange limits) {
  const AddressRange range{std::max(placement.start, limits.begin),
                           std::min(placement.range().end, limits.end)};
  if (range.begin >= range.end) return false;
  windows = maps.Assign(windows, range, placement.segment->begin - placement.start);
  return true;
}

}  // namespace

class AddressSpaces::Replay {
 public:
  Replay(AddressSpaces& spaces, const RecordingIndex& index, const BinaryMatches& matches,
         const CodeSpace& code)
      : spaces_(spaces), maps_(spaces.maps_), index_(index), matches_(matches), code_(code) {}

  void Apply(const ProcessChange& change) {
    Process& process = processes_[change.pid];
    const Windows before = process.windows;
    if (change.kind == ProcessChange::Kind::kExec) process = {};
    if (change.kind == ProcessChange::Kind::kFork) process = processes_[change.parent_pid];
    if (change.kind == ProcessChange::Kind::kMap) ApplyMapping(change, process);
    maps_.Seal();
    if (process.windows == before) return;
    spaces_.epochs_[change.pid].push_back({change.time, process.windows});
  }

  // Gives the samples that name no process the windows of the latest processes together.
  void Pool(const ProcessChange& change) {
    constexpr size_t kPooled = 64;
    const Windows latest = processes_[change.pid].windows;
    if (latest == AddressMaps::kEmpty) return;
    if (std::exchange(pooled_pid_, change.pid) != change.pid && ++pooled_ % kPooled == 0) {
      pool_ = std::exchange(next_pool_, AddressMaps::kEmpty);
    }
    // Going through all of many windows at each change would be quadratic.
    const AddressRange range =
        maps_.Size(latest) <= kPooled ? AddressRange{0, kExternalAddress} : RangeOf(change);
    for (RuntimeAddress at = range.begin; at < range.end;) {
      const AddressMaps::Piece* next = maps_.FirstAfter(latest, at);
      if (next == nullptr) break;
      const AddressMaps::Piece window = *next;
      pool_ = maps_.Assign(pool_, window.range, window.value);
      next_pool_ = maps_.Assign(next_pool_, window.range, window.value);
      at = window.range.end;
    }
    maps_.Seal();
    spaces_.epochs_[kUnknownPid].push_back({change.time, pool_});
  }

  bool HasWindows(uint32_t pid) { return processes_[pid].windows != AddressMaps::kEmpty; }

 private:
  struct Anonymous {
    AddressRange range;
    bool huge_pages;
  };
  struct Process {
    Windows windows = AddressMaps::kEmpty;
    std::vector<Placement> placements;  // The latest for each segment.
    std::vector<Anonymous> anonymous;   // The last few that no placement explained.
  };

  void ApplyMapping(const ProcessChange& mapping, Process& process) {
    Windows& windows = process.windows;
    const MappedObject& object = index_.objects[mapping.object];
    const std::optional<size_t> binary = matches_.binary_of_object[mapping.object];
    // There is no record for munmap: a mapping lasts until another covers it. Old releases of perf
    // let the kernel's mapping cover the modules too.
    if (!IsKernelImage(object.path))
      windows = maps_.Assign(windows, RangeOf(mapping), std::nullopt);
    if (binary && object.in_kernel) {
      MapKernelCode(mapping, *binary, windows);
    } else if (binary) {
      MapFile(mapping, *binary, process, windows);
    } else if (const bool huge = object.huge_pages || NamesHugePages(object.path);
               huge || IsAnonymous(object.path)) {
      MapAnonymous({RangeOf(mapping), huge}, process, windows);
    }
  }

  void MapFile(const ProcessChange& mapping, size_t binary, Process& process,
               Windows& windows) const {
    for (const CodeSpace::Segment& segment : code_.SegmentsOf(binary)) {
      const Placement placement{&segment, mapping.start - mapping.offset + segment.elf.offset};
      if (!Map(maps_, windows, placement, RangeOf(mapping))) continue;
      std::erase_if(process.placements,
                    [&](const Placement& old) { return old.segment == &segment; });
      process.placements.push_back(placement);
      // perf lists a running process's mappings by address, so the copy may have come first.
      for (const Anonymous& earlier : process.anonymous) {
        if (IsCopyOf(placement, earlier)) Map(maps_, windows, placement, earlier.range);
      }
    }
  }

  void MapAnonymous(Anonymous mapping, Process& process, Windows& windows) const {
    for (const Placement& placement : process.placements) {
      if (IsCopyOf(placement, mapping) && Map(maps_, windows, placement, mapping.range)) return;
    }
    constexpr size_t kRemembered = 8;
    if (process.anonymous.size() == kRemembered) process.anonymous.erase(process.anonymous.begin());
    process.anonymous.push_back(mapping);
  }

  // Whether the program moved this part of its code onto huge pages. Code from a JIT compiler looks
  // alike, but can only lie there if the binary was a library and has been unloaded.
  bool IsCopyOf(Placement placement, Anonymous mapping) const {
    const AddressRange code = placement.range();
    const bool fits = mapping.range.begin >= code.begin / kHugePageSize * kHugePageSize &&
                      mapping.range.end - 1 <= ((code.end - 1) | (kHugePageSize - 1));
    const ElfFile& elf = code_.binaries()[placement.segment->binary].elf();
    const bool is_program =
        elf.FindSection(".interp") != nullptr || elf.FindSection(".dynamic") == nullptr;
    const bool aligned = (mapping.range.begin | mapping.range.end) % kHugePageSize == 0;
    return fits && (is_program || aligned || mapping.huge_pages);
  }

  void MapKernelCode(const ProcessChange& mapping, size_t binary, Windows& windows) const {
    const std::string& name = index_.objects[mapping.object].path;
    const uint64_t slide = IsKernelImage(name)
                               ? KernelSlide(mapping, name, code_.binaries()[binary])
                               : mapping.start - kModuleBase;
    // simpleperf gives modules no length.
    const bool bounded = !IsKernelImage(name) && mapping.length != 0;
    for (const CodeSpace::Segment& segment : code_.SegmentsOf(binary)) {
      Map(maps_, windows, {&segment, segment.elf.addresses.begin + slide},
          bounded ? RangeOf(mapping) : AddressRange{0, kExternalAddress});
    }
  }

  // How far KASLR moved the kernel.
  uint64_t KernelSlide(const ProcessChange& mapping, std::string_view name,
                       const Binary& kernel) const {
    const RuntimeAddress anchor = mapping.offset != 0 ? mapping.offset : mapping.start;
    if (anchor == 0) {
      Fail(index_.path,
           ": the kernel's addresses were hidden from perf; record as root, with "
           "'sysctl kernel.kptr_restrict=0'");
    }
    name.remove_prefix(kKernelImagePrefix.size());
    for (const ElfSymbol& symbol : kernel.ReadSymbols()) {
      if (symbol.name == (name.empty() ? "_text" : name)) return anchor - symbol.address;
    }
    const ElfSection* text = name == "_stext" ? kernel.elf().FindSection(".text") : nullptr;
    if (text != nullptr) return anchor - text->addresses.begin;
    return anchor -
           std::ranges::find_if(kernel.elf().segments(), &ElfSegment::executable)->addresses.begin;
  }

  AddressSpaces& spaces_;
  AddressMaps& maps_;
  const RecordingIndex& index_;
  const BinaryMatches& matches_;
  const CodeSpace& code_;
  std::unordered_map<uint32_t, Process> processes_;
  Windows pool_ = AddressMaps::kEmpty;
  Windows next_pool_ = AddressMaps::kEmpty;  // The newer part of it, which will replace it.
  uint32_t pooled_pid_ = kUnknownPid;
  size_t pooled_ = 0;
};

AddressSpaces::AddressSpaces(const RecordingIndex& index, const BinaryMatches& matches,
                             const CodeSpace& code, std::span<const uint32_t> pids) {
  Replay replay(*this, index, matches, code);
  bool maps_files = false;
  bool maps_binary = false;
  for (const ProcessChange& change : index.changes) {
    replay.Apply(change);
    if (!index.is_text || change.kind != ProcessChange::Kind::kMap) continue;
    const bool in_process = change.pid != kKernelPid;
    maps_files |= in_process;
    if (!matches.binary_of_object[change.object]) continue;
    maps_binary |=
        in_process ? replay.HasWindows(change.pid) : index.objects[change.object].in_kernel;
    if (in_process && (pids.empty() || std::ranges::count(pids, change.pid) > 0))
      replay.Pool(change);
  }
  if (index.is_text) {
    epochs_.try_emplace(kUnknownPid, std::vector<Epoch>{{0, AddressMaps::kEmpty}});
    // Where other files are mapped, only ranges can show whether the samples are the binary's.
    const bool checkable = std::ranges::any_of(index.events, &RecordedEvent::has_branch_stacks);
    if (!maps_binary && (checkable || !maps_files) && code.binaries().size() == 1 &&
        matches.binaries[0].other_build == nullptr) {
      AssumeLinkAddresses(code);
    }
  }
  if (index.timed) return;
  // Position in the file may put a sample before its mapping, where nothing else could explain it.
  for (auto& [pid, epochs] : epochs_) epochs.front().from = 0;
}

void AddressSpaces::AssumeLinkAddresses(const CodeSpace& code) {
  assumes_link_addresses_ = true;
  std::vector<Epoch>& everywhere = epochs_[kKernelPid];
  Windows windows = everywhere.empty() ? AddressMaps::kEmpty : everywhere.back().windows;
  for (const CodeSpace::Segment& segment : code.SegmentsOf(0)) {
    Map(maps_, windows, {&segment, segment.elf.addresses.begin}, {0, kExternalAddress});
  }
  everywhere = {{0, windows}};
}

AddressSpaces::Period AddressSpaces::Find(uint32_t pid, uint64_t time) const {
  Period period{AddressMaps::kEmpty, 0, ~uint64_t{0}};
  auto process = epochs_.find(pid);
  // Samples with no pid come from a recording of one process.
  if (process == epochs_.end() && pid == kUnknownPid) {
    process =
        std::ranges::find_if(epochs_, [](const auto& entry) { return entry.first != kKernelPid; });
  }
  if (process == epochs_.end()) return period;
  const std::vector<Epoch>& epochs = process->second;
  const auto next = std::ranges::upper_bound(epochs, time, {}, &Epoch::from);
  if (next != epochs.end()) period.until = next->from;
  if (next != epochs.begin()) period = {next[-1].windows, next[-1].from, period.until};
  return period;
}

}  // namespace fdo
