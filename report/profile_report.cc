#include "report/profile_report.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "model/walk.h"
#include "report/names.h"

namespace fdo {
namespace {

std::string HotLocations(const ProfileSummary& summary) {
  const CountThreshold hot = summary.Threshold(kHotCutoff);
  return StrCat(Plural(hot.locations, "location"), " with counts from ", hot.min_count,
                " up hold 99% of the sum");
}

}  // namespace

std::vector<CallerFrame> FunctionDetail::Callers() const {
  std::vector<CallerFrame> callers = top->callers;
  for (const Inliner* each = inliner.get(); each != nullptr; each = each->outer.get()) {
    callers.push_back(each->frame);
  }
  std::reverse(callers.begin() + std::ssize(top->callers), callers.end());
  return callers;
}

ProfileReport ReportProfile(const ProfileView& view) {
  ProfileReport report{
      .view = view, .summary = Summarize(view.profile), .ranking = RankFunctions(view.profile)};
  for (const RankedFunction& function : report.ranking) AddTo(report.total, function.self);
  ForEachInstance(view.profile, [&](const std::string&, const FunctionProfile& function) {
    report.inlined_calls += function.inlinees.size();
  });
  return report;
}

std::vector<FunctionDetail> FindFunctions(const SourceProfile& profile,
                                          const NamePattern& pattern) {
  std::vector<FunctionDetail> found;
  std::unordered_map<Name, bool> matches;
  // What is inlined in a match is shown with it, and so is not listed again.
  const std::function<void(const FunctionDetail&)> search = [&](const FunctionDetail& place) {
    const auto [match, is_new] = matches.try_emplace(place.name);
    if (is_new) match->second = pattern(place.name) || pattern(Demangle(place.name));
    if (match->second) return found.push_back(place);
    for (const auto& [call, callee] : place.function->inlinees) {
      const FunctionDetail::Inliner inliner{{place.name, call.location}, place.inliner};
      search({call.callee, &callee, place.top, std::make_shared<FunctionDetail::Inliner>(inliner)});
    }
  };
  for (const auto& [context, function] : profile.functions) {
    search({context.function, &function, &context});
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const FunctionDetail& detail) { return detail.function->total; });
  return found;
}

std::vector<std::string> FlagNames(const ProfileTraits& traits) {
  std::vector<std::string> names;
  if (traits.context_sensitive) names.emplace_back("context-sensitive");
  if (traits.pre_inlined) names.emplace_back("pre-inlined");
  if (traits.flow_sensitive) names.emplace_back("flow-sensitive");
  if (traits.md5_names) names.emplace_back("MD5 names");
  if (traits.partial) names.emplace_back("partial");
  return names;
}

std::vector<std::pair<std::string, std::string>> SummaryRows(const ProfileReport& report) {
  const SourceProfile& profile = report.view.profile;
  const ProfileSummary& summary = report.summary;
  std::vector<std::pair<std::string, std::string>> rows = {
      {"Format", report.view.format}, {"Keyed by", std::string(Describe(report.view.keys))}};
  const auto add_if = [&](bool wanted, const char* label, const auto&... pieces) {
    if (wanted) rows.emplace_back(label, StrCat(pieces...));
  };
  const std::vector<std::string> flags = FlagNames(profile.traits);
  add_if(!flags.empty(), "Flags", Join(flags, ", "));
  add_if(true, "Functions", report.ranking.size());
  add_if(profile.traits.context_sensitive, "Contexts", profile.functions.size());
  add_if(report.inlined_calls > 0, "Inlined calls", report.inlined_calls);
  add_if(true, "Total", report.total);
  add_if(true, "Counts", summary.total, " in ", Plural(summary.locations, "location"),
         "; the largest is ", summary.max_count);
  add_if(summary.total > 0, "Hot", HotLocations(summary));
  Count mispredicted = 0;
  for (const auto& [place, count] : report.view.mispredictions) AddTo(mispredicted, count);
  add_if(mispredicted > 0, "Mispredicted", mispredicted, " (", Percent(mispredicted, summary.total),
         ")");
  add_if(!profile.symbol_list.empty(), "Symbol list", Plural(profile.symbol_list.size(), "name"));
  add_if(!profile.graphs.empty(), "For fdo_cc", Plural(profile.graphs.functions.size(), "graph"));
  add_if(!profile.modules.empty(), "Modules", profile.modules.size());
  if (const std::optional<BuildMatch>& match = report.match) {
    add_if(true, "Build", Fixed(100 * match->share(), 1), "% of the counts match ", match->binary,
           ": the profile is ", match->verdict());
  }
  return rows;
}

}  // namespace fdo
