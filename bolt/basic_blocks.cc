#include "bolt/basic_blocks.h"

#include <algorithm>

#include "base/parallel.h"
#include "code/blocks.h"

namespace fdo {
namespace {

void SortDistinct(std::vector<ElfAddress>& addresses) {
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
}

bool HasTarget(const Instruction& instruction) {
  return instruction.flow == Flow::kConditionalJump || instruction.flow == Flow::kJump ||
         instruction.flow == Flow::kCall;
}

// `source` is null if the label is not known from a branch.
void AddLabel(const Fragments& code, const Fragment* source, ElfAddress target,
              std::vector<FunctionBlocks>& blocks) {
  const Fragment* owner =
      source != nullptr && source->code().Contains(target) ? source : code.Find(target);
  if (owner == nullptr || target == owner->code().begin) return;
  blocks[code.IndexOf(*owner)].labels.push_back(target);
  if (owner != source) blocks[code.IndexOf(*owner)].entries.push_back(target);
}

// The samples show where an indirect jump goes, even if its table is of no form that we know.
bool IsIndirectJumpWithin(const Fragment& function, const BranchCount& branch) {
  if (branch.to == function.code().begin || !function.SharesFunctionWith(branch.to)) return false;
  // Until its symbol is bound, a PLT stub jumps to its own second half.
  if (function.function->stub != nullptr) return false;
  const Instruction* source = function.InstructionAt(branch.from);
  return source != nullptr && source->flow == Flow::kIndirectJump;
}

// Recorders that work in software cannot see a jump to the very next instruction.
std::vector<ElfAddress> DeadEnds(const Fragment& function, const std::vector<ElfAddress>& cases) {
  std::vector<ElfAddress> dead_ends;
  for (const Instruction& instruction : function.instructions()) {
    if (instruction.flow == Flow::kInvalid) break;
    if (instruction.flow == Flow::kReturn || instruction.flow == Flow::kTrap ||
        (instruction.flow == Flow::kIndirectJump &&
         !std::ranges::binary_search(cases, instruction.end())) ||
        (instruction.flow == Flow::kJump && instruction.target != instruction.end())) {
      dead_ends.push_back(instruction.address);
    }
  }
  return dead_ends;
}

bool EndsBlock(const Instruction& last, const Instruction& next, const Fragment& function,
               const FunctionTable& table) {
  if (last.flow != Flow::kConditionalJump) return false;
  if (function.code().Contains(last.target)) {
    return next.flow != Flow::kJump || !function.code().Contains(next.target);
  }
  // BOLT deletes a jump into the padding behind the function, the trace of __builtin_unreachable.
  return last.target != function.code().end || table.Find(last.target) != nullptr;
}

// `sampled` are the targets of indirect jumps that only the samples show.
std::vector<FallThrough> DecodedFallThroughs(const Fragment& function, const FunctionBlocks& known,
                                             const FunctionBlocks& sampled,
                                             const FunctionTable& table) {
  std::vector<ElfAddress> labels;
  std::ranges::merge(known.labels, sampled.labels, std::back_inserter(labels));
  std::vector<FallThrough> found;
  const ElfAddress start = function.code().begin;
  for (const BlockSpan& block : SplitIntoBlocks(function.instructions(), labels)) {
    if (block.first == 0) continue;
    const Instruction& last = function.instructions()[block.first - 1];
    const Instruction& next = function.instructions()[block.first];
    if (!block.has_label && !EndsBlock(last, next, function, table)) continue;
    const auto is_in = [&](const auto& list) {
      return std::ranges::binary_search(list, next.address);
    };
    found.push_back({next.address, last.address - start, next.address - start, last.is_call(),
                     is_in(known.entries) || is_in(known.landing_pads) || is_in(sampled.entries)});
  }
  return found;
}

// The table does not say which blocks are landing pads, so any may be an entry.
std::vector<FallThrough> TranslatedFallThroughs(const TranslatedFragment& fragment) {
  std::vector<FallThrough> found;
  const TranslatedFragment::Entry* last = nullptr;
  for (const TranslatedFragment::Entry& entry : fragment.entries) {
    if (entry.is_branch) continue;
    if (last != nullptr) {
      found.push_back(
          {fragment.address + entry.offset, last->original, entry.original, true, true});
    }
    last = &entry;
  }
  return found;
}

}  // namespace

std::vector<FunctionBlocks> FindBlocks(const Fragments& code,
                                       const std::vector<BranchCount>& branches, int jobs) {
  const std::vector<Fragment>& functions = code.all();
  std::vector<FunctionBlocks> blocks(functions.size());
  std::vector<std::vector<ElfAddress>> cases(functions.size());
  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    for (const JumpTable& found : functions[i].decoded->jump_tables) {
      cases[i].insert(cases[i].end(), found.targets.begin(), found.targets.end());
    }
    SortDistinct(cases[i]);
    for (const CallSite& site : functions[i].decoded->call_sites) {
      blocks[i].landing_pads.push_back(site.landing_pad);
    }
    SortDistinct(blocks[i].landing_pads);
  });

  for (const ElfAddress symbol : code.table().inner_symbols())
    AddLabel(code, nullptr, symbol, blocks);
  for (const ElfAddress handler : code.fault_handlers()) AddLabel(code, nullptr, handler, blocks);
  for (size_t i = 0; i < functions.size(); ++i) {
    if (functions[i].has_invalid_code) continue;
    const auto add = [&](ElfAddress target) { AddLabel(code, &functions[i], target, blocks); };
    std::ranges::for_each(cases[i], add);
    std::ranges::for_each(blocks[i].landing_pads, add);
    for (const Instruction& instruction : functions[i].instructions()) {
      if (HasTarget(instruction)) add(instruction.target);
    }
  }
  std::vector<FunctionBlocks> sampled(functions.size());
  for (const BranchCount& branch : branches) {
    const Fragment* function = code.Find(branch.from);
    if (function == nullptr || !IsIndirectJumpWithin(*function, branch)) continue;
    const size_t index = code.IndexOf(*function);
    if (std::ranges::binary_search(cases[index], branch.to)) continue;
    AddLabel(code, function, branch.to, sampled);
    blocks[index].has_unread_jump_table |= function->code().Contains(branch.to);
  }

  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    for (FunctionBlocks* found : {&blocks[i], &sampled[i]}) {
      SortDistinct(found->labels);
      SortDistinct(found->entries);
    }
    const Fragment& function = functions[i];
    if (function.function->stub != nullptr) return;
    blocks[i].dead_ends = DeadEnds(function, cases[i]);
    if (function.translated != nullptr) {
      blocks[i].fall_throughs = TranslatedFallThroughs(*function.translated);
      blocks[i].has_unread_jump_table = false;
    } else if (!function.has_invalid_code) {
      blocks[i].fall_throughs = DecodedFallThroughs(function, blocks[i], sampled[i], code.table());
    }
  });
  return blocks;
}

}  // namespace fdo
