// Functions of one name, such as static ones. clang applies a block order to every function of that
// name unless it is tied to a source file, and refuses two orders for one function.

#ifndef FDO_LAYOUT_NAMESAKES_H_
#define FDO_LAYOUT_NAMESAKES_H_

#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "formats/layout_files.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// The names by which the files can list `function`. May be none.
std::vector<std::string> ListableNames(const Function& function);

struct PlacedBinary {
  const Binary* binary;
  const SymbolMap* symbols;
  std::vector<ElfAddress> mapped;      // The entries of all functions with a block map, sorted.
  std::vector<ElfAddress> entries;     // Of the functions to place.
  std::vector<ListedFunction> placed;  // Parallel to those.
};

// Gives a unit to each placed function that has a namesake in any of the binaries, or with
// `names_all_units` to each that has debug info. One that its unit does not tell apart loses its
// block order, with a warning.
void TellNamesakesApart(std::span<PlacedBinary> binaries, bool names_all_units, int jobs,
                        Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_LAYOUT_NAMESAKES_H_
