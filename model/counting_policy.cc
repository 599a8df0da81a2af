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

DiscriminatorFields UnpackDiscriminator(uint32_t bits) {
  if (HoldsProbe(bits)) {
    const bool has_base = (bits >> 28 & 1) != 0;
    return {.key = has_base ? bits >> 16 & 7 : bits >> 3 & 0xffff};
  }
  const uint32_t base = TakeField(bits);
  return {.key = base, .multiplier = std::max(TakeField(bits), 1U)};
}

// clang looks a function up without the suffixes that ThinLTO and partial inlining add.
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
  return std::string(name);
}

}  // namespace

CountingPolicy LlvmCountingPolicy(bool flow_sensitive) {
  if (flow_sensitive) {
    return {.position = [](uint32_t bits) { return DiscriminatorFields{.key = bits}; },
            .call_site = [](uint32_t bits) { return bits; },
            .name = LlvmName};
  }
  return {.position = UnpackDiscriminator,
          .call_site = [](uint32_t bits) { return UnpackDiscriminator(bits).key; },
          .name = LlvmName};
}

}  // namespace fdo
