#include "formats/layout_files.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/shell_quote.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr std::array<std::string_view, 3> kLinkerNames = {"lld", "gold", "ld"};

bool IsWordByte(unsigned char c) {
  return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '.';
}

// Calls `visit` once for each name. Static functions may share one, and linkers warn of repeats.
template <class Visitor>
void ForEachName(std::span<const ListedFunction> functions, Visitor visit) {
  std::set<std::string_view> seen;
  for (const ListedFunction& function : functions) {
    for (const std::string& name : function.names) {
      if (seen.insert(name).second) visit(function, name);
    }
  }
}

// The sections that a compiler may have put the function in. GCC's `unlikely` one holds the cold
// part if there is one, and else the whole of a function that it took for cold.
std::vector<std::string> SectionsOf(const ListedFunction& function, const std::string& name) {
  std::vector<std::string> sections;
  for (const char* kind : {"", "hot.", "startup.", "exit.", "unknown."}) {
    sections.push_back(StrCat(".text.", kind, name));
  }
  if (!function.has_cold_part) sections.push_back(".text.unlikely." + name);
  return sections;
}

// -Wl would split a path at its commas.
std::string LinkerFlag(const std::string& flag) {
  return flag.find(',') == std::string::npos ? ShellQuote("-Wl," + flag)
                                             : "-Xlinker " + ShellQuote(flag);
}

}  // namespace

bool IsListable(std::string_view symbol) {
  return !symbol.empty() &&
         std::ranges::all_of(symbol, [](char c) { return IsWordByte(c) || c == '$'; });
}

bool IsListableUnit(std::string_view unit) {
  return !unit.empty() && std::ranges::none_of(unit, [](unsigned char c) { return c <= ' '; });
}

std::string SerializeClusters(std::span<const ListedFunction> functions, int version) {
  std::string out = version == 0 ? "" : "v1\n";
  for (const ListedFunction& function : functions) {
    if (function.blocks.empty()) continue;
    if (version == 0) {
      StrAppend(out, '!', Join(function.names, "/"),
                function.unit.empty() ? "" : " M=", function.unit, "\n!!");
    } else {
      if (!function.unit.empty()) StrAppend(out, "m ", function.unit, '\n');
      StrAppend(out, "f ", Join(function.names, " "), "\nc");
    }
    for (const uint32_t block : function.blocks) StrAppend(out, block, ' ');
    out.back() = '\n';
  }
  return out;
}

std::string SerializeClusterOrder(std::span<const ListedFunction> functions) {
  std::string out = SerializeFunctionOrder(functions, Linker::kLld);
  std::vector<ListedFunction> split;
  std::ranges::copy_if(functions, std::back_inserter(split), &ListedFunction::has_cold_part);
  ForEachName(split, [&](const ListedFunction&, const std::string& name) {
    StrAppend(out, name, ".cold\n");
  });
  return out;
}

std::string_view NameOf(Linker linker) { return kLinkerNames[static_cast<size_t>(linker)]; }

std::optional<Linker> FindLinker(std::string_view name) {
  if (name == "bfd") return Linker::kGnuLd;
  const auto* found = std::ranges::find(kLinkerNames, name);
  if (found == kLinkerNames.end()) return std::nullopt;
  return static_cast<Linker>(found - kLinkerNames.begin());
}

std::string SerializeFunctionOrder(std::span<const ListedFunction> functions, Linker linker) {
  std::string out;
  ForEachName(functions, [&](const ListedFunction& function, const std::string& name) {
    if (linker == Linker::kLld) {
      StrAppend(out, name, '\n');
    } else if (linker == Linker::kGold) {
      StrAppend(out, Join(SectionsOf(function, name), "\n"), '\n');
    } else {
      StrAppend(out, "    *(", Join(SectionsOf(function, name), " "), ")\n");
    }
  });
  // gold puts what is not listed first. GNU ld has an ordering flag only from 2.44, and a script
  // that adds to its own works in all.
  if (linker == Linker::kGold) out += ".text*\n";
  if (linker != Linker::kGnuLd) return out;
  return StrCat("SECTIONS {\n  .text.ordered : {\n", out, "  }\n} INSERT BEFORE .text;\n");
}

std::string LinkFlags(Linker linker, const std::string& path) {
  if (linker == Linker::kGold) {
    return "-fuse-ld=gold " + LinkerFlag("--section-ordering-file=" + path);
  }
  if (linker == Linker::kGnuLd) return "-fuse-ld=bfd " + LinkerFlag("--script=" + path);
  return StrCat("-fuse-ld=lld ", LinkerFlag("--symbol-ordering-file=" + path),
                " -Wl,--no-warn-symbol-ordering");
}

std::string PropellerFlags(const std::string& clusters, const std::string& order) {
  return StrCat(ShellQuote("-fbasic-block-sections=list=" + clusters),
                order.empty() ? "" : " " + LinkFlags(Linker::kLld, order), "; with LTO, link with ",
                LinkerFlag("--lto-basic-block-sections=" + clusters),
                " in place of the first flag");
}

}  // namespace fdo
