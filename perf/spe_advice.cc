#include "perf/spe_advice.h"

#include "base/text.h"

namespace fdo {
namespace {

// Of the kernel's arm_spe PMU.
constexpr uint64_t kBranchFilter = uint64_t{1} << 32;
constexpr uint64_t kOtherFilters = uint64_t{0x1e} << 32;  // Loads, stores, SIMD and floats.
constexpr uint64_t kRetiredFilter = 1 << 1;               // In config1.
constexpr uint64_t kLeastLatency = 0xffff;                // In config2.

}  // namespace

bool FiltersOperations(const RecordedEvent& spe) {
  return (spe.config & (kBranchFilter | kOtherFilters)) != 0;
}

std::vector<std::string> SpeWarnings(const RecordedEvent& spe, const SpeTally& tally) {
  std::vector<std::string> warnings;
  const auto warn_if = [&](bool wanted, const auto&... pieces) {
    if (wanted) warnings.push_back(StrCat(pieces...));
  };
  warn_if((spe.config & kOtherFilters) != 0 && (spe.config & kBranchFilter) == 0,
          "its SPE filter keeps no branches, so it gives only skewed plain samples; use '",
          kSpeRecipe, '\'');
  warn_if((spe.config1 & ~kRetiredFilter) != 0 || (spe.config2 & kLeastLatency) != 0,
          "its SPE filter keeps only slow or eventful operations, which skews the profile; record "
          "without event_filter and min_latency");
  warn_if(tally.unplaced > tally.records / 100, Percent(tally.unplaced, tally.records),
          " of its SPE records were dropped, since several programs ran at their address and "
          "nothing says which; ",
          kSpeProcessCure);
  warn_if(tally.of_unknown_threads > tally.records / 10,
          Percent(tally.of_unknown_threads, tally.records),
          " of its SPE records were dropped, since they name threads that perf did not see; run "
          "perf outside any container");
  warn_if(tally.truncated_buffers > tally.buffers / 10, "the kernel cut ", tally.truncated_buffers,
          " of ", Plural(tally.buffers, "SPE buffer"),
          " short; give perf record a larger -c, or a larger buffer as in -m,16M");
  warn_if(tally.cut_records > tally.records / 100, Plural(tally.cut_records, "SPE record"),
          " could not be read; copy or record again");
  return warnings;
}

std::string DescribeSkipped(const SpeTally& tally) {
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, std::string_view what, std::string_view why = "") {
    if (count > 0) parts.push_back(StrCat(Plural(count, what), why));
  };
  add(tally.not_retired, "operation", " that did not retire");
  add(tally.of_unknown_threads, "record", " of unknown threads");
  add(tally.unplaced, "record", " of no certain process");
  add(tally.cut_records, "cut record");
  add(tally.unknown_packets, "unknown packet");
  add(tally.truncated_buffers, "buffer", " cut short");
  add(tally.buffers_with_collisions, "buffer", " in which samples collided");
  return Join(parts, ", ");
}

}  // namespace fdo
