#include "report/names.h"

#include <cxxabi.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace fdo {
namespace {

// LLVM's demangler rejects how older GCCs spelt the conditions of enable_if.
std::string DemangleSymbol(std::string_view mangled) {
  std::string name = llvm::demangle(mangled);
  if (name != mangled) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

}  // namespace

std::string Demangle(std::string_view name) {
  // The demangler recurses, so a longer name could outgrow the stack.
  constexpr size_t kLongest = 8192;
  constexpr std::string_view kInitializer = "_GLOBAL__sub_I_";
  size_t begin = name.starts_with('_') ? 0 : name.find_last_of(";:") + 1;
  if (name.substr(begin).starts_with(kInitializer)) begin += kInitializer.size();
  const size_t end = std::min(name.size(), name.find_first_of("/@. ", begin));
  const std::string_view mangled = name.substr(begin, end - begin);
  if (!mangled.starts_with("_Z") && !mangled.starts_with("_R")) return std::string(name);
  if (mangled.size() > kLongest) return std::string(name);
  std::string suffix(name.substr(end));
  constexpr std::string_view kUnique = ".__uniq.";
  if (suffix.starts_with(kUnique)) {
    suffix.erase(0, suffix.find_first_not_of("0123456789", kUnique.size()));
  }
  return StrCat(name.substr(0, begin), DemangleSymbol(mangled), suffix);
}

}  // namespace fdo
