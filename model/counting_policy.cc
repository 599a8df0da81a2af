#include "model/counting_policy.h"

#include <algorithm>
#include <string_view>

namespace fdo {
namespace {

// clang packs base, duplication factor and copy from the low bits up, in 1, 7 or 14 bits each.
uint32_t TakeField(uint32_t& bits) {
  if ((bits & 1) != 0) {
    bits >>= 1;
    return 0;
  }
  const bool wide = (bits & 0x40) != 0;
  const uint32_t value = (bits >> 1 & 0x1f) | (wide ? (bits >> 7 & 0x7f) << 5 : 0);
  bits >>= wide ? 14 : 7;
  return value;
}

// Low bits of all ones mark the id of a call's pseudo probe, which leaves no room for a factor.
bool HoldsProbe(uint32_t bits) { return (bits & 7) == 7 && bits > 7; }

DiscriminatorFields UnpackLlvmDiscriminator(uint32_t bits) {
  if (HoldsProbe(bits)) {
    const bool has_base = (bits >> 28 & 1) != 0;
    return {.key = has_base ? bits >> 16 & 7 : bits >> 3 & 0xffff};
  }
  const uint32_t base = TakeField(bits);
  return {.key = base, .multiplier = std::max(TakeField(bits), 1U)};
}

// clang looks a function up without the suffixes that ThinLTO and partial inlining add, and before
// it splits a coroutine.
std::string LlvmName(const Declaration& declaration, bool inlined) {
  std::string_view name = declaration.name;
  // Every unit has functions of these names, so a profile of them would match the wrong code.
  if (!inlined && (name.starts_with("__cxx_global_var_init") || name.starts_with("__tls_init"))) {
    return "";
  }
  if (name.find('.') == std::string_view::npos) return declaration.name;
  for (const std::string_view suffix : {".llvm.", ".part."}) {
    const size_t at = name.rfind(suffix);
    if (at != std::string_view::npos && at + suffix.size() == name.rfind('.') + 1) {
      name = name.substr(0, at);
    }
  }
  for (const std::string_view suffix : {".resume", ".destroy", ".cleanup", ".noalloc"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::string(name);
}

}  // namespace

DiscriminatorFields UnpackDiscriminator(DiscriminatorLayout layout, uint32_t bits) {
  switch (layout) {
    case DiscriminatorLayout::kLlvm:
      return UnpackLlvmDiscriminator(bits);
    case DiscriminatorLayout::kGcc16:
      return {.key = bits & 0xff, .multiplier = std::max(bits >> 8 & 0x7f, 1U), .copy = bits >> 15};
    case DiscriminatorLayout::kFlowSensitive:
    case DiscriminatorLayout::kNumber:
      break;
  }
  return {.key = bits};
}

std::string TopLevelName(const CountingPolicy& policy, const Declaration& declaration,
                         std::string_view symbol) {
  std::string name = policy.name(declaration, /*inlined=*/false);
  if (policy.keeps_split_parts_apart && symbol.find(".part.") != std::string_view::npos) {
    name += kSplitPartSuffix;
  }
  return name;
}

CountingPolicy LlvmCountingPolicy(std::optional<bool> flow_sensitive) {
  const auto position = [=](const SourceUnit& unit, uint32_t bits) {
    if (!flow_sensitive || unit.compiler.family == Compiler::Family::kGcc) {
      return UnpackDiscriminator(unit.discriminators, bits);
    }
    return *flow_sensitive ? DiscriminatorFields{.key = bits} : UnpackLlvmDiscriminator(bits);
  };
  return {
      .position = position,
      .call_site = [=](const SourceUnit& unit, uint32_t bits) { return position(unit, bits).key; },
      .name = LlvmName};
}

}  // namespace fdo
