#include "optimize/toolchain.h"

#include "base/error.h"
#include "layout/order_checks.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

std::optional<uint32_t> NumberAfter(std::string_view text, std::string_view prefix) {
  const size_t start = text.find(prefix);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + prefix.size());
  return ParseDecimal(text.substr(0, text.find('.')));
}

}  // namespace

std::string Toolchain::Name() const {
  if (is_gcc()) return "GCC";
  if (release == 0) return is_clang() ? "clang" : "rustc";
  return StrCat(is_clang() ? "clang " : "rustc 1.", release);
}

std::string Toolchain::ForLinker(std::string_view flag) const {
  return StrCat(is_rustc() ? "-Clink-arg=" : "", "-Wl,", flag);
}

Toolchain::Family ParseCompilerFamily(std::string_view name) {
  if (name == "gcc") return Toolchain::Family::kGcc;
  if (name == "clang") return Toolchain::Family::kClang;
  if (name == "rustc") return Toolchain::Family::kRustc;
  Fail("--compiler takes gcc, clang or rustc, not ", Quote(name));
}

Toolchain FindToolchain(const std::string& binary, std::optional<Toolchain::Family> family) {
  const std::vector<Binary> opened = OpenBinaries({.paths = {binary}});
  const ElfFile& elf = opened[0].elf();
  const std::string_view comment = opened[0].SectionBytes(".comment");
  const std::optional<uint32_t> rustc = NumberAfter(comment, "rustc version 1.");
  const std::optional<uint32_t> clang = NumberAfter(comment, "clang version ");
  // GCC comes last, since it built the start-up files of nearly every program.
  if (!family && rustc) family = Toolchain::Family::kRustc;
  if (!family && clang) family = Toolchain::Family::kClang;
  if (!family && comment.find("GCC: ") != std::string_view::npos) family = Toolchain::Family::kGcc;
  if (!family) Fail(binary, ": does not say which compiler built it; name that with --compiler");

  Toolchain toolchain{.family = *family,
                      .linker = LinkerOf(opened[0]),
                      .architecture = elf.architecture(),
                      .has_debug_info = elf.FindSection(".debug_info") != nullptr};
  if (comment.find("mold ") != std::string_view::npos) toolchain.linker.reset();
  if (!toolchain.is_gcc()) toolchain.release = (toolchain.is_rustc() ? rustc : clang).value_or(0);
  return toolchain;
}

}  // namespace fdo
