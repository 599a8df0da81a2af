// What the spelling of a symbol says about the function of the source that its code came from.

#ifndef FDO_SYMBOLIZE_SYMBOL_NAMES_H_
#define FDO_SYMBOLIZE_SYMBOL_NAMES_H_

#include <optional>
#include <string_view>
#include <vector>

#include "symbolize/function.h"

namespace fdo {

// Without what GCC appends after it has read the profile, such as ".isra.0". Other suffixes stay,
// as in f._omp_fn.0 and the nested f.0, since those functions exist by then.
std::string_view WithoutCloneSuffixes(std::string_view symbol);

// For the code that clang took out of a function to inline the rest (f.1.if.then) or because it is
// cold (f.cold.1), that function's name. Empty for any other symbol.
std::string_view WholeOfOutlinedPart(std::string_view symbol);

// In the mangled name of a constructor or destructor, the place of the digit that tells its
// variants apart: 0 deletes, 1 is for a complete object, 2 for a base, and 4 stands for them all.
std::optional<size_t> FindVariantDigit(std::string_view symbol);

// Whether two symbols are variants of one constructor or destructor.
bool AreVariants(std::string_view a, std::string_view b);

// A symbol for each other function that was folded into `function`, whose own name is `name`.
// Nothing tells a folded function from an alias, so only the usual kinds of alias are left out.
std::vector<std::string_view> FoldedSymbols(const Function& function, std::string_view name);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_SYMBOL_NAMES_H_
