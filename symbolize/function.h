#ifndef FDO_SYMBOLIZE_FUNCTION_H_
#define FDO_SYMBOLIZE_FUNCTION_H_

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace fdo {

// A function's place in the binary. The names are views into the binary's files.
struct Function {
  std::string_view name;
  std::vector<std::string_view> aliases;  // Other symbols for the same code.
  ElfAddress entry = 0;
  std::vector<AddressRange> ranges;  // Sorted, cold parts included.
  bool end_is_a_guess = false;       // Its symbol has no size.
  bool is_weak = false;

  bool Contains(ElfAddress address) const {
    return std::ranges::any_of(ranges, [&](AddressRange range) { return range.Contains(address); });
  }
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_FUNCTION_H_
