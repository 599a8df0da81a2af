#include "code/kernel_patches.h"

#include <algorithm>
#include <unordered_map>

#include "code/function_decoder.h"
#include "symbolize/symbol_map.h"

namespace fdo {
namespace {

// What stands for an address in the file, as the start and as the end of a branch.
struct StandIn {
  ElfAddress source;
  ElfAddress target;
  bool in_padding = false;
};
using StandIns = std::unordered_map<ElfAddress, StandIn>;

StandIns FindStandIns(const Binary& kernel, const std::vector<ElfAddress>& addresses) {
  const ElfFile& elf = kernel.elf();
  const SymbolMap symbols(kernel);
  FunctionDecoder decoder;
  StandIns stand_ins;
  const auto move = [&](AddressRange range, StandIn stand_in) {
    for (const ElfAddress address : AddressesIn(range, addresses)) stand_ins[address] = stand_in;
  };
  for (const Function* function : symbols.HotFunctions(addresses)) {
    if (const std::optional<ElfAddress> entry = EntryAfterPadding(*function)) {
      move({function->entry, *entry}, {*entry, *entry, true});
      continue;
    }
    for (const Instruction& each : decoder.Decode(*function, elf)) {
      const AddressRange tail{each.address + 1, each.end()};
      if (HoldsAny(tail, addresses) && KernelMaySplit(each, elf))
        move(tail, {each.address, each.end()});
    }
  }
  return stand_ins;
}

}  // namespace

bool KernelMaySplit(const Instruction& instruction, const ElfFile& kernel) {
  if (kernel.architecture() == Architecture::kAArch64) return false;
  return instruction.flow != Flow::kNext || kernel.FindSection(".altinstructions") != nullptr;
}

std::optional<ElfAddress> EntryAfterPadding(const Function& function) {
  if (!function.name.starts_with("__pfx_") && !function.name.starts_with("__cfi_")) {
    return std::nullopt;
  }
  // A function that is longer than any padding only happens to have such a name.
  constexpr uint64_t kLongestPadding = 64;
  if (function.ranges.size() != 1 || function.ranges[0].size() > kLongestPadding) {
    return std::nullopt;
  }
  return function.ranges[0].end;
}

void UndoKernelPatches(const Binary& kernel, SampleCounts& counts) {
  const Architecture architecture = kernel.elf().architecture();
  if (architecture != Architecture::kX86_64 && architecture != Architecture::kI386) return;
  const StandIns stand_ins = FindStandIns(kernel, counts.Addresses());
  if (stand_ins.empty()) return;
  const auto of = [&](ElfAddress address) {
    const auto found = stand_ins.find(address);
    return found == stand_ins.end() ? StandIn{address, address} : found->second;
  };
  // What ran wholly in a function's padding, or in the tail of one instruction, stands for nothing.
  std::erase_if(counts.ranges, [&](const RangeCount& range) {
    return range.first <= range.last &&
           (of(range.last).in_padding || of(range.first).target > of(range.last).source);
  });
  std::erase_if(counts.branches,
                [&](const BranchCount& branch) { return of(branch.from).in_padding; });
  for (RangeCount& range : counts.ranges) {
    range.first = of(range.first).target;
    range.last = of(range.last).source;
  }
  for (BranchCount& branch : counts.branches) {
    branch.from = of(branch.from).source;
    branch.to = of(branch.to).target;
  }
  for (HitCount& hit : counts.hits) hit.address = of(hit.address).source;
  counts.Normalize();
}

}  // namespace fdo
