// The functions of a binary as its symbol table gives them. Needs no debug info.
// Its code is the top-level symbol_map.cc; the header is here so that other folders may use it.

#ifndef FDO_SYMBOLIZE_SYMBOL_MAP_H_
#define FDO_SYMBOLIZE_SYMBOL_MAP_H_

#include <span>
#include <string_view>
#include <vector>

#include "base/interval_map.h"
#include "symbolize/binary.h"
#include "symbolize/function.h"

namespace fdo {

// Symbols at one address are one function with aliases, so folded code counts once. A cold part
// (`f.cold`, `f.__part.1`) belongs to the function that it was split from.
class SymbolMap {
 public:
  explicit SymbolMap(const Binary& binary);

  // In order of entry address.
  const std::vector<Function>& functions() const { return functions_; }

  const Function* Find(ElfAddress address) const;

  // The functions that hold any of the sorted `addresses`, in order of entry address.
  std::vector<const Function*> HotFunctions(std::span<const ElfAddress> addresses) const;

  // Whether clang built the binary with flow-sensitive discriminators.
  bool has_flow_sensitive_discriminators() const { return flow_sensitive_; }

 private:
  std::vector<Function> functions_;
  IntervalMap<size_t> by_address_;
  bool flow_sensitive_ = false;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_SYMBOL_MAP_H_
