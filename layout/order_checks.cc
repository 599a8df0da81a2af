#include "layout/order_checks.h"

#include <algorithm>
#include <unordered_map>

#include "symbolize/unit_names.h"

namespace fdo {
namespace {

bool CommentHas(const Binary& binary, std::string_view text) {
  return binary.SectionBytes(".comment").find(text) != std::string_view::npos;
}

// The assembler makes a jump short only within a section. lld fills the gaps between sections with
// traps, where the assembler pads with no-ops.
bool CodeShowsSharedSection(const SampledFunction& sampled, const SymbolMap& symbols,
                            const ElfFile& elf, Linker linker) {
  if (elf.architecture() != Architecture::kX86_64) return false;
  const auto is_short_tail_call = [&](const Instruction& jump) {
    const Function* callee =
        jump.size == 2 && jump.flow == Flow::kJump ? symbols.Find(jump.target) : nullptr;
    return callee != nullptr && callee->entry == jump.target &&
           jump.target != sampled.function.entry;
  };
  if (std::ranges::any_of(sampled.instructions, is_short_tail_call)) return true;
  const ElfAddress end = sampled.function.ranges[0].end;
  const std::string_view gap = elf.BytesAt({end, end + 1});
  return linker == Linker::kLld && end % 16 != 0 && symbols.Find(end) == nullptr &&
         (gap == "\x90" || gap == "\x66" || gap == "\x0f");
}

}  // namespace

Linker LinkerOf(const Binary& binary) {
  if (CommentHas(binary, "LLD ")) return Linker::kLld;
  return binary.elf().FindSection(".note.gnu.gold-version") != nullptr ? Linker::kGold
                                                                       : Linker::kGnuLd;
}

void WarnOfWhatDefeatsAnOrder(const Binary& binary, const SymbolMap& symbols,
                              const SampledCode& code, std::span<const MovedFunction> hot, int jobs,
                              Diagnostics& diagnostics) {
  const auto warn_of = [&](const auto& is_affected, std::string_view problem) {
    std::vector<std::string_view> names;
    for (const MovedFunction& one : hot) {
      const SampledFunction& sampled = code.functions()[one.index];
      if (is_affected(sampled)) names.push_back(sampled.function.name);
    }
    if (names.empty()) return;
    diagnostics.Warn(binary.path(), ": for ", names.size(), " of its hot functions, such as ",
                     Quote(names[0]), ", ", problem);
  };
  std::vector<ElfAddress> entries;
  std::unordered_map<std::string_view, size_t> bearers;
  for (const MovedFunction& one : hot)
    entries.push_back(code.functions()[one.index].function.entry);
  for (const Function& function : symbols.functions()) ++bearers[function.name];
  auto units = FindUnits(binary, symbols, std::move(entries), jobs);
  const Linker linker = LinkerOf(binary);

  warn_of(
      [&](const SampledFunction& sampled) {
        return units[sampled.function.entry].shares_section ||
               CodeShowsSharedSection(sampled, symbols, binary.elf(), linker);
      },
      "other functions are in the same section, and a linker moves only whole sections; compile "
      "with -ffunction-sections");
  warn_of([&](const SampledFunction& sampled) { return bearers[sampled.function.name] > 1; },
          "another function has the same name and will move too; clang's "
          "-funique-internal-linkage-names tells them apart");
  warn_of(
      [](const SampledFunction& sampled) {
        return sampled.function.name.find(".llvm.") != std::string_view::npos ||
               sampled.function.name.find(".lto_priv.") != std::string_view::npos;
      },
      "LTO made up the name, and an edit can change it; write the order again after each edit");
  for (const char* name : {".text.hot", ".text.unlikely", ".text.startup"}) {
    if (binary.elf().relocatable() || binary.elf().FindSection(name) == nullptr) continue;
    diagnostics.Warn(binary.path(), ": keeps ", name,
                     " apart from .text, and an order holds only within each; link without -z "
                     "keep-text-section-prefix");
    break;
  }
  if (CommentHas(binary, "mold ")) {
    diagnostics.Warn(binary.path(), ": was linked by mold, which takes no order; link with lld");
  }
}

}  // namespace fdo
