#include "rebase/respelling.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace fdo {
namespace {

constexpr size_t kMostRules = 256;
constexpr size_t kLongestIdentifier = 128;

std::string ReplaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// A mangled identifier is its length and its text. Empty if none starts at `at`.
std::string_view IdentifierAt(std::string_view name, size_t at) {
  size_t length = 0;
  const char* text = std::from_chars(name.data() + at, name.data() + name.size(), length).ptr;
  const size_t digits = text - name.data() - at;
  if (length == 0 || length > name.size() - at - digits) return "";
  return name.substr(at, digits + length);
}

}  // namespace

bool Respelling::Learn(std::string_view before, std::string_view after) {
  if (rules_.size() == kMostRules || !before.starts_with("_Z")) return false;
  const std::string known = Apply(before);
  if (known == after) return false;
  const size_t difference = std::ranges::mismatch(known, after).in1 - known.begin();
  // Digits have other uses too, so each start is tried. The earliest has the most context.
  for (size_t at = difference - std::min(difference, kLongestIdentifier); at <= difference; ++at) {
    const std::string_view from = IdentifierAt(known, at);
    const std::string_view to = IdentifierAt(after, at);
    if (from.empty() || to.empty() || at + from.size() <= difference) continue;
    if (ReplaceAll(known, from, to) != after) continue;
    rules_.emplace_back(from, to);
    return true;
  }
  return false;
}

std::string Respelling::Apply(std::string_view name) const {
  std::string text(name);
  for (const auto& [from, to] : rules_) text = ReplaceAll(std::move(text), from, to);
  return text;
}

std::string BareNameOf(const std::string& name) {
  // The demangler recurses, so a longer name could outgrow the stack.
  constexpr size_t kLongest = 8192;
  constexpr size_t kRustHash = std::string_view("17h0123456789abcdefE").size();
  if (!name.starts_with("_Z") || name.size() > kLongest) return name;
  if (name.size() > kRustHash && name.substr(name.size() - kRustHash).starts_with("17h")) {
    return name.substr(0, name.size() - kRustHash);
  }
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str())) return name;
  const std::unique_ptr<char, void (*)(void*)> bare(demangler.getFunctionBaseName(nullptr, nullptr),
                                                    std::free);
  return bare == nullptr ? name : bare.get();
}

}  // namespace fdo
