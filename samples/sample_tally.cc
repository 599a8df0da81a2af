#include "samples/sample_tally.h"

#include <string>
#include <vector>

namespace fdo {

void SampleTally::Add(const SampleTally& other) {
  for (const auto field :
       {&SampleTally::read, &SampleTally::unreadable, &SampleTally::other_events,
        &SampleTally::other_processes, &SampleTally::lost, &SampleTally::with_hit,
        &SampleTally::with_branches, &SampleTally::as_operations}) {
    AddTo(this->*field, other.*field);
  }
}

void ReportTally(const SampleTally& tally, bool uses_branches, Diagnostics& diagnostics) {
  const Count used = uses_branches ? tally.with_branches : tally.with_hit;
  const Count wanted = tally.read - tally.other_events - tally.other_processes;
  const Count outside = wanted - tally.unreadable - used;
  std::vector<std::string> dropped;
  const auto add = [&](Count count, const char* reason) {
    if (count > 0) dropped.push_back(StrCat(count, ' ', reason));
  };
  add(outside, "outside the binary");
  add(tally.other_events, "of other events");
  add(tally.other_processes, "of other processes");
  add(tally.unreadable, "malformed");
  diagnostics.Note("read ", Plural(tally.read, "sample"), "; used ", used, " (",
                   Percent(used, tally.read), ") as ",
                   !uses_branches                ? "plain samples"
                   : tally.as_operations == used ? "SPE records"
                                                 : "branch stacks",
                   dropped.empty() ? "" : "; dropped ", Join(dropped, ", "));

  if (tally.unreadable > wanted / 100) {
    diagnostics.Warn(Percent(tally.unreadable, wanted),
                     " of the samples are malformed and were dropped; copy or record again");
  } else if (outside > wanted / 2) {
    diagnostics.Warn(Percent(outside, wanted),
                     " of the samples are outside the binary and were dropped; profile_show lists "
                     "the files that they hit, and --binary can be repeated");
  }
  if (tally.lost > tally.read / 10) {
    diagnostics.Warn("the kernel lost ", Percent(tally.lost, SaturatingAdd(tally.lost, tally.read)),
                     " of the records; give perf record a larger -m or a longer period");
  }
}

}  // namespace fdo
