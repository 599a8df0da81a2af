#include "gcc/dialect.h"

#include <algorithm>

#include "base/error.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

constexpr uint32_t kOldestGcc = 5;  // The first with -fauto-profile.
constexpr uint32_t kNewestGcc = 16;

bool ShareRules(uint32_t major, const GccDialect& dialect) {
  GccDialect other = DialectOfGcc(major);
  other.major = dialect.major;
  return other == dialect;
}

void WarnOfOtherCompilers(const GccDialect& dialect, const std::map<Compiler, Count>& compilers,
                          const std::string& binary, Diagnostics& diagnostics) {
  Count all = 0;
  for (const auto& [compiler, count] : compilers) AddTo(all, count);
  for (const auto& [compiler, count] : compilers) {
    if (count <= all / 100) continue;
    if (compiler.family == Compiler::Family::kClang) {
      diagnostics.Warn(binary, ": clang built ", Percent(count, all),
                       " of the sampled code; create_llvm_prof writes the profile for clang");
    } else if (compiler.family == Compiler::Family::kGcc && !ShareRules(compiler.major, dialect)) {
      diagnostics.Warn(binary, ": GCC ", compiler.major, " built ", Percent(count, all),
                       " of the sampled code, but this profile is for GCC ", dialect.major,
                       "; to rebuild that code with GCC ", compiler.major,
                       ", convert with --gcc_version=", compiler.major, " alone");
    }
  }
  if (dialect.major > kNewestGcc) {
    diagnostics.Warn("GCC ", dialect.major, " is newer than this tool, so the rules of GCC ",
                     kNewestGcc, " were used; update fdo-tools if it rejects the profile");
  }
}

// The GCC release that built most of the sampled code, if any did.
std::optional<uint32_t> MainGccRelease(const std::map<Compiler, Count>& compilers) {
  std::optional<uint32_t> major;
  Count most = 0;
  for (const auto& [compiler, count] : compilers) {
    if (compiler.family != Compiler::Family::kGcc || count < most) continue;
    major = compiler.major;
    most = count;
  }
  return major;
}

GccDialect RequestedDialect(const GccRequest& request, std::optional<uint32_t> builder,
                            const std::string& binary) {
  if (request.major) {
    const GccDialect dialect = DialectOfGcc(*request.major);
    if (request.version.value_or(dialect.version) == dialect.version) return dialect;
    Fail("GCC ", *request.major, " does not read ", Describe(*request.version),
         "; give only one of --gcc_version and --gcov_version");
  }
  if (request.version == GcovVersion::kLegacy) return LegacyDialect();
  if (request.version) return DialectOfGcc(NearestReader(*request.version, builder.value_or(11)));
  if (builder) return DialectOfGcc(*builder);
  Fail(binary,
       ": its debug info does not say that GCC built the sampled code; for clang use "
       "create_llvm_prof, or name the GCC that will read the profile with --gcc_version=MAJOR");
}

DiscriminatorFields PositionOf(const SourceUnit& unit, uint32_t bits) {
  DiscriminatorFields fields = UnpackDiscriminator(unit.discriminators, bits);
  fields.key &= kGcovKeyFieldMask;
  return fields;
}

std::string_view WithoutSuffixes(const GccDialect& dialect, std::string_view name) {
  return dialect.cuts_names_at_dot ? name.substr(0, name.find('.')) : WithoutCloneSuffixes(name);
}

}  // namespace

GccDialect LegacyDialect() {
  return {.keeps_call_discriminators = true, .cuts_names_at_dot = true};
}

GccDialect DialectOfGcc(uint32_t major) {
  if (major >= 16) {
    return {.version = GcovVersion::k3,
            .major = major,
            .keeps_call_discriminators = true,
            .one_instance_a_key = true,
            .knows_files_and_times = true};
  }
  return {.version = major >= 12 ? GcovVersion::k2 : GcovVersion::k1,
          .major = major,
          .one_count_a_line = major <= 12,
          .infers_from_flow = major >= 12,
          .hides_call_discriminators = major >= 13,
          .cuts_names_at_dot = true,
          .stars_asm_names = true,
          .needs_fit = true,
          .scales_body_to_head = major == 12,
          .crashes_on_zeros_in_loops = major <= 12,
          .least_function_share = 5e-6};
}

uint32_t NearestReader(GcovVersion version, uint32_t major) {
  if (version == GcovVersion::k1) return std::clamp(major, kOldestGcc, 11U);
  if (version == GcovVersion::k2) return std::clamp(major, 12U, 15U);
  return std::max(major, 16U);
}

uint32_t ParseGccMajor(std::string_view text) {
  const uint64_t major = ParseDecimal(Split(Trim(text), '.')[0]).value_or(0);
  if (major >= kOldestGcc && major < 100) return major;
  Fail("--gcc_version takes a release from ", kOldestGcc,
       " on, as gcc -dumpversion prints it, not ", Quote(text));
}

GccDialect ChooseDialect(const GccRequest& request, const std::map<Compiler, Count>& compilers,
                         const std::string& binary, Diagnostics& diagnostics) {
  const GccDialect dialect = RequestedDialect(request, MainGccRelease(compilers), binary);
  if (dialect.version == GcovVersion::kLegacy) {
    diagnostics.Warn(
        "no release of GCC reads the legacy version; leave out --gcov_version to get "
        "the one for the compiler that built ",
        binary);
  } else {
    WarnOfOtherCompilers(dialect, compilers, binary, diagnostics);
  }
  return dialect;
}

bool MayChooseVersion3(const GccRequest& request, std::string_view comment) {
  if (request.major) return DialectOfGcc(*request.major).version == GcovVersion::k3;
  if (request.version) return request.version == GcovVersion::k3;
  // Each compiler leaves a string such as "GCC: (Debian 12.2.0-14) 12.2.0".
  return comment.empty() || std::ranges::any_of(Split(comment, '\0'), [](std::string_view text) {
           const size_t vendor_end = text.find(") ");
           if (!text.starts_with("GCC: ") || vendor_end == std::string_view::npos) return false;
           return ParseDecimal(Split(text.substr(vendor_end + 2), '.')[0]).value_or(16) >= 16;
         });
}

std::string Describe(const GccDialect& dialect) {
  if (dialect.version == GcovVersion::kLegacy) return Describe(dialect.version);
  return StrCat("gcov version ", static_cast<uint32_t>(dialect.version), " for GCC ",
                dialect.major);
}

std::string GccName(const GccDialect& dialect, const Declaration& declaration) {
  const bool has_scopes = !declaration.origin_name.empty() && !declaration.name.starts_with("_Z");
  std::string name(WithoutSuffixes(
      dialect, has_scopes && dialect.needs_fit ? declaration.origin_name : declaration.name));
  // Under LTO the debug info has only a constructor's unified name, which GCC 16 takes for another
  // function.
  if (dialect.version == GcovVersion::k3 && declaration.origin_name.empty()) {
    const std::optional<size_t> digit = FindVariantDigit(name);
    if (digit && name[*digit] == '4') name[*digit] = '2';
  }
  return StrCat(declaration.has_asm_label && dialect.stars_asm_names ? "*" : "", name);
}

std::optional<std::string> FunctionOfPart(std::string_view name) {
  if (!name.ends_with(kSplitPartSuffix)) return std::nullopt;
  return std::string(name.substr(0, name.size() - kSplitPartSuffix.size()));
}

CountingPolicy GccCountingPolicy(const GccDialect& dialect) {
  return {
      .position = PositionOf,
      .call_site =
          [=](const SourceUnit& unit, uint32_t bits) {
            return dialect.keeps_call_discriminators ? PositionOf(unit, bits).key : 0;
          },
      .name = [=](const Declaration& declaration, bool) { return GccName(dialect, declaration); },
      .keeps_line_zero = false,
      .loop_to_entry_is_call = false,
      .totals_weigh_bytes = false,
      .indirect_calls_own_their_line = dialect.version != GcovVersion::kLegacy,
      .keeps_split_parts_apart = dialect.version != GcovVersion::kLegacy,
      .calls_share_locations = dialect.version != GcovVersion::kLegacy};
}

}  // namespace fdo
