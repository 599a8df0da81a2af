// The files that tell clang and the linkers where code goes.

#ifndef FDO_FORMATS_LAYOUT_FILES_H_
#define FDO_FORMATS_LAYOUT_FILES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fdo {

struct ListedFunction {
  std::vector<std::string> names;  // Its name and aliases. Each must pass IsListable.
  bool has_cold_part = false;
  // For Propeller.
  std::string unit = {};              // The source file, if the entry is for that unit alone.
  std::vector<uint32_t> blocks = {};  // None leaves its blocks alone.
};

// Whether a name means itself in all of these files, which have no way to quote one.
bool IsListable(std::string_view symbol);
bool IsListableUnit(std::string_view unit);

// For clang's -fbasic-block-sections=list=, in version 0 or 1. These use only what clang 19 reads.
std::string SerializeClusters(std::span<const ListedFunction> functions, int version);

// For lld's --symbol-ordering-file after a build with those clusters. The cold parts come last.
std::string SerializeClusterOrder(std::span<const ListedFunction> functions);

enum class Linker : uint8_t { kLld, kGold, kGnuLd };

// "lld", "gold" or "ld".
std::string_view NameOf(Linker linker);
std::optional<Linker> FindLinker(std::string_view name);

// Leaves the cold parts where they are.
std::string SerializeFunctionOrder(std::span<const ListedFunction> functions, Linker linker);

// The compiler's flags to link with the order in `path`, as a shell takes them.
std::string LinkFlags(Linker linker, const std::string& path);

// The same for Propeller's two files.
std::string PropellerFlags(const std::string& clusters, const std::string& order);

}  // namespace fdo

#endif  // FDO_FORMATS_LAYOUT_FILES_H_
