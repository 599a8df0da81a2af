#include "launch/job.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "rebase/unit_counts.h"

namespace fdo {

bool HasOptimizersWarning(std::string_view messages) {
  constexpr std::array kWarnings = {"aggressive-loop",
                                    "alloc",
                                    "array-bounds",
                                    "attribute-warning",
                                    "backend-plugin",
                                    "clobbered",
                                    "coverage-",
                                    "dangling-pointer",
                                    "format-overflow",
                                    "format-trunc",
                                    "frame-larger-than",
                                    "free-nonheap",
                                    "inline",
                                    "maybe-uninit",
                                    "misexpect",
                                    "mismatched-",
                                    "nonnull",
                                    "null-dereference",
                                    "pass-failed",
                                    "restrict",
                                    "return-local",
                                    "stack-",
                                    "strict-overflow",
                                    "stringop-",
                                    "suggest-attr",
                                    "uninitialized",
                                    "use-after-free",
                                    "zero-length-bounds"};
  return std::ranges::any_of(kWarnings, [&](const char* name) {
    return messages.find(StrCat("-W", name)) != std::string_view::npos ||
           messages.find(StrCat("-Werror=", name)) != std::string_view::npos;
  });
}

int CompileJob::Settle(const Words& flags, const Finished& attempt) {
  if (attempt.status == 0 && !HasOptimizersWarning(attempt.messages)) return Show(attempt);
  if (const int status = Show(RunQuietly(compilation.Apart(scratch / "plain", {"-g0"})))) {
    std::filesystem::remove(compilation.output);
    return status;
  }
  if (attempt.status == 0 || RunQuietly(compilation.With(flags + Words{"-w"})).status == 0)
    return 0;
  return CompilePlainly(attempt);
}

int CompileJob::CompilePlainly(const Finished& failure) {
  is_plain = true;
  const int status = Show(RunQuietly(compilation.With({})));
  if (status == 0) {
    diagnostics.Warn(compilation.source, ": was compiled with no profile and cannot be recorded, ",
                     "as the compiler fails with fdo_cc's flags:\n", Trim(failure.messages));
  }
  return status;
}

UnitRecord CompileJob::Count(std::span<CurrentFunction> functions) const {
  UnitRecord record{.unit = unit, .profile_digest = profile.digest};
  if (!profile.graphs.empty()) record.applied = CountUnit(profile.graphs, unit, functions);
  for (const CurrentFunction& function : functions) record.functions.push_back({function.graph});
  return record;
}

}  // namespace fdo
