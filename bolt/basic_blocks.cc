#include "bolt/basic_blocks.h"

#include <algorithm>

#include "base/parallel.h"
#include "code/blocks.h"
#include "code/jump_tables.h"

namespace fdo {
namespace {

// The places in one function that something branches to.
struct Labels {
  std::vector<ElfAddress> all;
  std::vector<ElfAddress> entries;  // Those reached from outside the function.
};

bool HasTarget(const Instruction& instruction) {
  return instruction.flow == Flow::kConditionalJump || instruction.flow == Flow::kJump ||
         instruction.flow == Flow::kCall;
}

class LabelFinder {
 public:
  explicit LabelFinder(const Fragments& code) : code_(code), labels_(code.all().size()) {}

  // `source` is null if the label is not known from a branch.
  void Add(const Fragment* source, ElfAddress target) {
    const Fragment* owner =
        source != nullptr && source->code().Contains(target) ? source : code_.Find(target);
    if (owner == nullptr || target == owner->code().begin) return;
    Labels& labels = labels_[code_.IndexOf(*owner)];
    labels.all.push_back(target);
    if (owner != source) labels.entries.push_back(target);
  }

  Labels TakeSorted(size_t function) {
    std::ranges::sort(labels_[function].all);
    std::ranges::sort(labels_[function].entries);
    return std::move(labels_[function]);
  }

 private:
  const Fragments& code_;
  std::vector<Labels> labels_;
};

// The samples show where an indirect jump goes, even if its table is of no form that we know.
bool IsIndirectJumpWithin(const Fragment& function, const BranchCount& branch) {
  if (branch.to == function.code().begin || !function.SharesFunctionWith(branch.to)) return false;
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

std::vector<FallThrough> DecodedFallThroughs(const Fragment& function, const Labels& labels,
                                             const FunctionTable& table) {
  std::vector<FallThrough> found;
  const ElfAddress start = function.code().begin;
  for (const BlockSpan& block : SplitIntoBlocks(function.instructions(), labels.all)) {
    if (block.first == 0) continue;
    const Instruction& last = function.instructions()[block.first - 1];
    const Instruction& next = function.instructions()[block.first];
    if (!block.has_label && !EndsBlock(last, next, function, table)) continue;
    found.push_back({next.address, last.address - start, next.address - start, last.is_call(),
                     std::ranges::binary_search(labels.entries, next.address)});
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

std::vector<FunctionBlocks> FindBlocks(const Fragments& code, const FunctionTable& table,
                                       const AddressTranslation& translation,
                                       const std::vector<BranchCount>& branches, const ElfFile& elf,
                                       int jobs) {
  const std::vector<Fragment>& functions = code.all();
  std::vector<std::vector<ElfAddress>> cases(functions.size());
  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    for (const JumpTable& found :
         FindJumpTables(*functions[i].decoded, code.code(), code.symbols(), elf)) {
      cases[i].insert(cases[i].end(), found.targets.begin(), found.targets.end());
    }
    std::ranges::sort(cases[i]);
  });

  std::vector<FunctionBlocks> blocks(functions.size());
  LabelFinder labels(code);
  for (const ElfAddress symbol : table.inner_symbols()) labels.Add(nullptr, symbol);
  for (const ElfAddress handler : code.fault_handlers()) labels.Add(nullptr, handler);
  for (size_t i = 0; i < functions.size(); ++i) {
    if (functions[i].has_invalid_code) continue;
    for (const ElfAddress target : cases[i]) labels.Add(&functions[i], target);
    for (const Instruction& instruction : functions[i].instructions()) {
      if (HasTarget(instruction)) labels.Add(&functions[i], instruction.target);
    }
  }
  for (const BranchCount& branch : branches) {
    const Fragment* function = code.Find(branch.from);
    if (function == nullptr || !IsIndirectJumpWithin(*function, branch)) continue;
    const size_t index = code.IndexOf(*function);
    if (std::ranges::binary_search(cases[index], branch.to)) continue;
    labels.Add(function, branch.to);
    blocks[index].has_unread_jump_table |= function->code().Contains(branch.to);
  }

  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    const Fragment& function = functions[i];
    if (function.function->stub != nullptr) return;
    blocks[i].dead_ends = DeadEnds(function, cases[i]);
    if (const TranslatedFragment* fragment = translation.FragmentAt(function.code().begin)) {
      blocks[i].fall_throughs = TranslatedFallThroughs(*fragment);
      blocks[i].has_unread_jump_table = false;
    } else if (!function.has_invalid_code) {
      blocks[i].fall_throughs = DecodedFallThroughs(function, labels.TakeSorted(i), table);
    }
  });
  return blocks;
}

}  // namespace fdo
