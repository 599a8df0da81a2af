#include "profile_writer.h"

#include <algorithm>

#include "base/output_file.h"
#include "formats/gcov_writer.h"
#include "gcc/modules.h"
#include "model/rename.h"

namespace fdo {
namespace {

bool CutsNamesAtDots(const SourceEncoding& encoding) {
  return encoding.gcov == GcovVersion::k1 || encoding.gcov == GcovVersion::k2;
}

// GCC 7 to 15 read `f.part.0` as `f`, and the later of two such profiles replaces the earlier.
void CutNamesAtDots(SourceProfile& profile, Diagnostics& diagnostics) {
  std::set<std::string> cut;
  RenameFunctions(profile, [&](const std::string& name) {
    const size_t dot = name.find('.', 1);
    if (dot != std::string::npos) cut.insert(name);
    return name.substr(0, dot);
  });
  if (cut.empty()) return;
  diagnostics.Warn("GCC 15 and older read a name up to its first dot, so ",
                   Plural(cut.size(), "name"), " such as ", Quote(*cut.begin()),
                   " lost the suffix, and equal ones were added up");
}

void WarnOfLosses(const SourceProfile& profile, const SourceEncoding& encoding,
                  Diagnostics& diagnostics) {
  std::vector<std::string> lost;
  const auto lose = [&](bool present, const char* what) {
    if (present) lost.emplace_back(what);
  };
  const auto is_timed = [](const auto& entry) { return entry.second.timestamp != 0; };
  lose(encoding.gcov != GcovVersion::k3 && std::ranges::any_of(profile.functions, is_timed),
       "the times of first execution");
  lose(encoding.gcov != GcovVersion::kLegacy && !profile.modules.empty(), "the module groups");
  if (encoding.gcov) {
    lose(!profile.symbol_list.empty(), "the symbol list");
    lose(profile.traits.partial, "the mark of a partial profile");
    lose(profile.traits.flow_sensitive, "the mark of flow-sensitive discriminators");
    lose(profile.traits.pre_inlined, "the inlining decisions");
  }
  if (!lost.empty()) diagnostics.Warn(Describe(encoding), " has no place for ", Join(lost, ", "));
}

}  // namespace

void ConvertProfile(SourceProfile& profile, const SourceEncoding& from, const SourceEncoding& to,
                    Diagnostics& diagnostics) {
  if (from.gcov == to.gcov) return;
  if (from.gcov && to.gcov) {
    diagnostics.Warn("converting ", Describe(from), " to ", Describe(to),
                     " keeps the keys, but releases number discriminators differently, so some "
                     "counts may miss their statement; create_gcov gives an exact profile");
  } else {
    diagnostics.Warn(
        "GCC's and LLVM's discriminators differ, and so does what each inlines; the keys are kept, "
        "so some counts will miss their statement; record a build by the compiler that is to read "
        "the profile for an exact one");
  }
  if (!from.gcov) diagnostics.Warn("gcov loses LLVM's totals; GCC adds up the counts instead");
  if (CutsNamesAtDots(to) && !CutsNamesAtDots(from)) CutNamesAtDots(profile, diagnostics);
}

std::string SerializeProfile(const SourceProfile& profile, const SourceEncoding& encoding,
                             Diagnostics& diagnostics) {
  if (!encoding.gcov) return SerializeLlvmProfile(profile, encoding.llvm, diagnostics);
  return SerializeGcov(profile, *encoding.gcov, encoding.gcov_jobs, encoding.gcov_origin);
}

void SaveProfile(const std::string& path, const SourceProfile& profile,
                 const SourceEncoding& encoding, Diagnostics& diagnostics) {
  WarnOfLosses(profile, encoding, diagnostics);
  const std::string bytes = SerializeProfile(profile, encoding, diagnostics);
  OutputFile output(path);
  output.Append(bytes);
  // Older scripts expect the imports file beside every legacy profile, even when it is empty.
  if (encoding.gcov == GcovVersion::kLegacy) WriteImportsBeside(path, profile.modules);
  output.Commit();
}

void WriteProfile(const std::string& path, const SourceProfile& profile,
                  const SourceEncoding& encoding, Diagnostics& diagnostics) {
  SaveProfile(path, profile, encoding, diagnostics);
  diagnostics.Note(
      "wrote ",
      Plural(profile.functions.size(), profile.traits.context_sensitive ? "context" : "function"),
      " to ", path == "-" ? "standard output" : path, " as ", Describe(encoding));
}

}  // namespace fdo
