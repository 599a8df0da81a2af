#include "profile_writer.h"

#include <algorithm>

#include "base/output_file.h"
#include "formats/gcov_writer.h"
#include "formats/graph_trailer.h"
#include "gcc/fit.h"
#include "gcc/modules.h"
#include "model/rename.h"

namespace fdo {
namespace {

bool IsForGcc15OrOlder(std::optional<GcovVersion> version) {
  return version == GcovVersion::k1 || version == GcovVersion::k2;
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

// The compilers read the others to their very end.
bool HoldsGraphs(const SourceEncoding& encoding) {
  return encoding.gcov ? encoding.gcov != GcovVersion::kLegacy
                       : encoding.llvm.format != LlvmFormat::kBinary;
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
  lose(!HoldsGraphs(encoding) && !profile.graphs.empty(), "the graphs that fdo_cc needs");
  if (encoding.gcov) {
    lose(!profile.symbol_list.empty(), "the symbol list");
    lose(profile.traits.partial, "the mark of a partial profile");
    lose(profile.traits.flow_sensitive, "the mark of flow-sensitive discriminators");
    lose(profile.traits.pre_inlined, "the inlining decisions");
  }
  if (!lost.empty()) diagnostics.Warn(Describe(encoding), " has no place for ", Join(lost, ", "));
}

}  // namespace

void ConvertProfile(SourceProfile& profile, std::optional<GcovVersion> from, SourceEncoding& to,
                    Diagnostics& diagnostics) {
  if (from == to.gcov) return;
  if (from && to.gcov) {
    diagnostics.Warn("converting ", Describe(*from), " to ", Describe(to),
                     " keeps the keys, but releases number discriminators differently, so some "
                     "counts may miss their statement; create_gcov gives an exact profile");
  } else {
    diagnostics.Warn(
        "GCC's and LLVM's discriminators differ, and so does what each inlines; the keys are kept, "
        "so some counts will miss their statement; record a build by the compiler that is to read "
        "the profile for an exact one");
    profile.graphs = {};
  }
  if (!from) diagnostics.Warn("gcov loses LLVM's totals; GCC adds up the counts instead");
  if (IsForGcc15OrOlder(to.gcov) && !IsForGcc15OrOlder(from)) CutNamesAtDots(profile, diagnostics);
  if (IsForGcc15OrOlder(from) && !IsForGcc15OrOlder(to.gcov)) {
    RenameFunctions(profile, [](const std::string& name) { return name.substr(name[0] == '*'); });
  }
  if (!from || !to.gcov) return;
  Rekey(DialectOf(*from, to.fit, profile), DialectOf(*to.gcov, to.fit, profile), to.gcov_jobs,
        profile, to.fit);
}

std::string SerializeProfile(const SourceProfile& profile, const SourceEncoding& encoding,
                             Diagnostics& diagnostics, const FittedTrim& trim) {
  if (!encoding.gcov) return SerializeLlvmProfile(profile, encoding.llvm, diagnostics);
  GcovWriteOptions options{encoding.from_plain_samples, &profile, nullptr, encoding.gcov_jobs};
  if (!IsForGcc15OrOlder(encoding.gcov)) return SerializeGcov(profile, *encoding.gcov, options);
  if (encoding.fit.major == 0) {
    // It has to say that it was not fitted only if it looks as if it was.
    SourceProfile copy = profile;
    if (Unfit(*encoding.gcov, copy).major != 0) options.fit = &encoding.fit;
    return SerializeGcov(profile, *encoding.gcov, options);
  }
  SourceProfile fitted = Fit(encoding.fit, encoding.gcov_jobs, profile);
  if (trim) trim(fitted);
  options.fit = &encoding.fit;
  return SerializeGcov(fitted, *encoding.gcov, options);
}

void SaveProfile(const std::string& path, const SourceProfile& profile,
                 const SourceEncoding& encoding, Diagnostics& diagnostics, const FittedTrim& trim) {
  WarnOfLosses(profile, encoding, diagnostics);
  const std::string bytes = SerializeProfile(profile, encoding, diagnostics, trim);
  OutputFile output(path);
  output.Append(bytes);
  if (HoldsGraphs(encoding)) {
    const bool is_text = !encoding.gcov && encoding.llvm.format == LlvmFormat::kText;
    output.Append(SerializeGraphTrailer(profile.graphs, is_text));
  }
  // Older scripts expect the imports file beside every legacy profile, even when it is empty.
  if (encoding.gcov == GcovVersion::kLegacy) WriteImportsBeside(path, profile.modules);
  output.Commit();
}

void WriteProfile(const std::string& path, const SourceProfile& profile,
                  const SourceEncoding& encoding, Diagnostics& diagnostics,
                  const FittedTrim& trim) {
  SaveProfile(path, profile, encoding, diagnostics, trim);
  diagnostics.Note(
      "wrote ",
      Plural(profile.functions.size(), profile.traits.context_sensitive ? "context" : "function"),
      " to ", path == "-" ? "standard output" : path, " as ", Describe(encoding));
}

}  // namespace fdo
