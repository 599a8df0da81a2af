#include "perf/address_spaces.h"

#include <algorithm>

#include "base/count.h"
#include "base/error.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

constexpr uint64_t kHugePageSize = 2 << 20;
constexpr size_t kMaxWindows = 1 << 14;

AddressRange RangeOf(const ProcessChange& mapping) {
  return {mapping.start, SaturatingAdd(mapping.start, mapping.length)};
}

// There is no record for munmap: a mapping lasts until another covers it.
void Unmap(Windows& windows, AddressRange gone) {
  Windows kept;
  for (const Window& window : windows) {
    const RuntimeAddress end = window.start + window.size;
    if (window.start < gone.begin) {
      kept.push_back({window.start, std::min(end, gone.begin) - window.start, window.code});
    }
    if (end > gone.end) {
      const RuntimeAddress start = std::max(window.start, gone.end);
      kept.push_back(
          {start, end - start, static_cast<CodeOffset>(window.code + (start - window.start))});
    }
  }
  windows = std::move(kept);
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
bool Map(Windows& windows, Placement placement, AddressRange limits) {
  const AddressRange range{std::max(placement.start, limits.begin),
                           std::min(placement.range().end, limits.end)};
  if (range.begin >= range.end) return false;
  Unmap(windows, range);
  const auto code =
      static_cast<CodeOffset>(placement.segment->begin + (range.begin - placement.start));
  auto at = windows.insert(std::ranges::upper_bound(windows, range.begin, {}, &Window::start),
                           {range.begin, range.size(), code});
  // Rejoin what mprotect or a move to huge pages split, to keep the fast path's window large.
  const auto join_with_next = [&](Windows::iterator left) {
    const auto right = left + 1;
    if (right == windows.end() || left->start + left->size != right->start) return;
    if (left->code + left->size != right->code) return;
    left->size += right->size;
    windows.erase(right);
  };
  join_with_next(at);
  if (at != windows.begin()) join_with_next(at - 1);
  return true;
}

}  // namespace

class AddressSpaces::Replay {
 public:
  Replay(AddressSpaces& spaces, const RecordingIndex& index, const BinaryMatches& matches,
         const CodeSpace& code)
      : spaces_(spaces), index_(index), matches_(matches), code_(code) {}

  void Apply(const ProcessChange& change) {
    Process& process = processes_[change.pid];
    const Windows* before = process.windows;
    if (change.kind == ProcessChange::Kind::kExec) process = {};
    if (change.kind == ProcessChange::Kind::kFork) process = processes_[change.parent_pid];
    if (change.kind == ProcessChange::Kind::kMap) ApplyMapping(change, process);
    if (process.windows == before) return;
    spaces_.epochs_[change.pid].push_back(
        {change.time, process.windows != nullptr ? process.windows : &spaces_.snapshots_.front()});
  }

  // Gives the samples that name no process the windows of the latest processes together.
  void Pool(const ProcessChange& change) {
    constexpr size_t kPooled = 64;
    const Windows* latest = processes_[change.pid].windows;
    if (latest == nullptr || (!pool_.empty() && *pool_.back() == *latest)) return;
    std::erase_if(pool_, [&](const Windows* windows) { return *windows == *latest; });
    if (pool_.size() == kPooled) pool_.erase(pool_.begin());
    pool_.push_back(latest);
    Windows all;
    for (const Windows* windows : pool_) {
      for (const Window& window : *windows) {
        Unmap(all, {window.start, window.start + window.size});
        all.insert(std::ranges::upper_bound(all, window.start, {}, &Window::start), window);
      }
    }
    spaces_.epochs_[kUnknownPid].push_back(
        {change.time, &spaces_.snapshots_.emplace_back(std::move(all))});
  }

  bool HasWindows(uint32_t pid) { return processes_[pid].windows != nullptr; }

 private:
  struct Anonymous {
    AddressRange range;
    bool huge_pages;
  };
  struct Process {
    const Windows* windows = nullptr;
    std::vector<Placement> placements;  // The latest for each segment.
    std::vector<Anonymous> anonymous;   // The last few that no placement explained.
  };

  void ApplyMapping(const ProcessChange& mapping, Process& process) {
    const Windows& before =
        process.windows != nullptr ? *process.windows : spaces_.snapshots_.front();
    Windows windows = before;
    const MappedObject& object = index_.objects[mapping.object];
    const std::optional<size_t> binary = matches_.binary_of_object[mapping.object];
    // Old releases of perf let the kernel's mapping cover the modules too.
    if (!IsKernelImage(object.path)) Unmap(windows, RangeOf(mapping));
    if (binary && object.in_kernel) {
      MapKernelCode(mapping, *binary, windows);
    } else if (binary) {
      MapFile(mapping, *binary, process, windows);
    } else if (const bool huge = object.huge_pages || NamesHugePages(object.path);
               huge || IsAnonymous(object.path)) {
      MapAnonymous({RangeOf(mapping), huge}, process, windows);
    }
    if (windows.size() > kMaxWindows) {
      Fail(index_.path, ": one process maps the binaries in more than ", kMaxWindows,
           " pieces, which is the limit; convert fewer binaries at a time");
    }
    if (windows != before) process.windows = &spaces_.snapshots_.emplace_back(std::move(windows));
  }

  void MapFile(const ProcessChange& mapping, size_t binary, Process& process,
               Windows& windows) const {
    for (const CodeSpace::Segment& segment : code_.SegmentsOf(binary)) {
      const Placement placement{&segment, mapping.start - mapping.offset + segment.elf.offset};
      if (!Map(windows, placement, RangeOf(mapping))) continue;
      std::erase_if(process.placements,
                    [&](const Placement& old) { return old.segment == &segment; });
      process.placements.push_back(placement);
      // perf lists a running process's mappings by address, so the copy may have come first.
      for (const Anonymous& earlier : process.anonymous) {
        if (IsCopyOf(placement, earlier)) Map(windows, placement, earlier.range);
      }
    }
  }

  void MapAnonymous(Anonymous mapping, Process& process, Windows& windows) const {
    for (const Placement& placement : process.placements) {
      if (IsCopyOf(placement, mapping) && Map(windows, placement, mapping.range)) return;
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
      Map(windows, {&segment, segment.elf.addresses.begin + slide},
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
  const RecordingIndex& index_;
  const BinaryMatches& matches_;
  const CodeSpace& code_;
  std::unordered_map<uint32_t, Process> processes_;
  std::vector<const Windows*> pool_;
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
    epochs_.try_emplace(kUnknownPid, std::vector<Epoch>{{0, &snapshots_.front()}});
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
  Windows windows = everywhere.empty() ? Windows() : *everywhere.back().windows;
  for (const CodeSpace::Segment& segment : code.SegmentsOf(0)) {
    Map(windows, {&segment, segment.elf.addresses.begin}, {0, kExternalAddress});
  }
  everywhere = {{0, &snapshots_.emplace_back(std::move(windows))}};
}

AddressSpaces::Period AddressSpaces::Find(uint32_t pid, uint64_t time) const {
  Period period{&snapshots_.front(), 0, ~uint64_t{0}};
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
