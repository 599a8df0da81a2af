// The compiler and linker that made a binary.

#ifndef FDO_OPTIMIZE_TOOLCHAIN_H_
#define FDO_OPTIMIZE_TOOLCHAIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/layout_files.h"
#include "symbolize/architecture.h"

namespace fdo {

struct Toolchain {
  enum class Family : uint8_t { kGcc, kClang, kRustc };

  Family family = Family::kGcc;
  // clang's major version or rustc's minor one. GCC's cannot be told from its start-up files'.
  uint32_t release = 0;
  std::optional<Linker> linker = Linker::kGnuLd;  // None for mold.
  Architecture architecture = Architecture::kOther;
  bool has_debug_info = false;

  bool is_gcc() const { return family == Family::kGcc; }
  bool is_clang() const { return family == Family::kClang; }
  bool is_rustc() const { return family == Family::kRustc; }

  // "GCC", "clang 19" or "rustc 1.95".
  std::string Name() const;

  // As --compiler takes it.
  std::string FamilyName() const { return is_gcc() ? "gcc" : is_clang() ? "clang" : "rustc"; }

  // The compiler's flag that passes `flag` to the linker.
  std::string ForLinker(std::string_view flag) const;
};

// The value of --compiler.
Toolchain::Family ParseCompilerFamily(std::string_view name);

// Goes by the signatures in the binary, unless `family` is given.
Toolchain FindToolchain(const std::string& binary, std::optional<Toolchain::Family> family);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_TOOLCHAIN_H_
