// What the text, JSON and HTML views of a profile show.

#ifndef FDO_REPORT_PROFILE_REPORT_H_
#define FDO_REPORT_PROFILE_REPORT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/name_pattern.h"
#include "model/profile_view.h"
#include "model/ranking.h"
#include "model/summary.h"
#include "rebase/build_match.h"

namespace fdo {

// One profile of a function that the user asked about.
struct FunctionDetail {
  // What a copy is inlined in. Copies share the outer part, as each may lie 1,000 deep.
  struct Inliner {
    CallerFrame frame;
    std::shared_ptr<const Inliner> outer;
  };

  Name name;
  const FunctionProfile* function = nullptr;
  const FunctionContext* top = nullptr;  // The top-level profile that holds it.
  std::shared_ptr<const Inliner> inliner = nullptr;

  bool inlined() const { return inliner != nullptr; }

  // Its calling context and what it is inlined in, outermost first.
  std::vector<CallerFrame> Callers() const;
};

// Refers to the view.
struct ProfileReport {
  const ProfileView& view;
  ProfileSummary summary = {};
  Count total = 0;  // Of the functions' selves; shares are of this.
  size_t inlined_calls = 0;
  std::vector<RankedFunction> ranking = {};
  std::optional<std::vector<FunctionDetail>> details = {};
  std::optional<BuildMatch> match = {};
};

ProfileReport ReportProfile(const ProfileView& view);

// The profiles and inlined copies whose mangled or demangled name matches, hottest first.
std::vector<FunctionDetail> FindFunctions(const SourceProfile& profile, const NamePattern& pattern);

// Such as "partial" and "MD5 names".
std::vector<std::string> FlagNames(const ProfileTraits& traits);

// The summary as labelled lines.
std::vector<std::pair<std::string, std::string>> SummaryRows(const ProfileReport& report);

// Takes a report piece by piece, since one of deep inlining is far larger than its profile.
using ReportSink = std::function<void(std::string_view text)>;

// These list the `top` hottest functions, or all if that is 0.
void WriteProfileReportText(const ProfileReport& report, size_t top, bool demangle,
                            const ReportSink& sink);
void WriteProfileReportJson(const ProfileReport& report, size_t top, const ReportSink& sink);

}  // namespace fdo

#endif  // FDO_REPORT_PROFILE_REPORT_H_
