#include "report/rebase_report.h"

#include "model/walk.h"
#include "report/json_text.h"
#include "report/names.h"
#include "report/table.h"

namespace fdo {
namespace {

auto LargestDropsFirst(const MoveTally& tally) {
  return HeaviestFirst(tally.drops, [](const DroppedCounts& dropped) { return dropped.count; });
}

}  // namespace

std::vector<std::string> RebaseSummary(const Rebased& rebased) {
  constexpr size_t kListed = 5;
  constexpr size_t kLongestName = 100;
  const MoveTally& tally = rebased.tally;
  std::vector<std::string> lines = {
      StrCat("kept ", Percent(tally.all - tally.dropped, tally.all), " of the counts and moved ",
             Percent(tally.moved, tally.all), "; followed ",
             Plural(tally.renames.size(), "renamed function"), "; gave counts to ",
             Plural(rebased.new_locations, "new location"))};
  const auto drops = LargestDropsFirst(tally);
  for (const auto* drop : Top(drops, kListed)) {
    const std::string name = Printable(Demangle(drop->first));
    lines.push_back(StrCat("dropped ", Percent(drop->second.count, tally.all), ": ",
                           name.substr(0, kLongestName), name.size() > kLongestName ? "... " : " ",
                           drop->second.reason));
  }
  if (drops.size() > kListed) {
    lines.push_back(StrCat("dropped less in ", Plural(drops.size() - kListed, "more function"),
                           "; --report=FILE lists them all"));
  }
  return lines;
}

std::string RebaseReportJson(const Rebased& rebased) {
  const MoveTally& tally = rebased.tally;
  return WriteJson(2, [&](llvm::json::OStream& json) {
    json.attribute("counts", tally.all);
    json.attribute("kept_counts", tally.all - tally.dropped);
    json.attribute("moved_counts", tally.moved);
    json.attribute("new_locations", rebased.new_locations);
    WriteObjects(json, "renamed", tally.renames, [&](const auto& names) {
      json.attribute("from", JsonText(names.first));
      json.attribute("to", JsonText(names.second));
    });
    WriteObjects(json, "dropped", LargestDropsFirst(tally), [&](const auto* drop) {
      WriteName(json, drop->first);
      json.attribute("counts", drop->second.count);
      json.attribute("reason", JsonText(drop->second.reason));
    });
  });
}

}  // namespace fdo
