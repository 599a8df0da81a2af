#include "perf/event_choice.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "samples/no_samples.h"
#include "samples/weighted_sum.h"

namespace fdo {
namespace {

// "cpu_core/cycles/u" is "cycles:u"; other names stay as they are.
std::string WithoutCorePmu(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '/');
  const std::string_view pmu = parts[0];
  const bool of_a_core = pmu == "cpu" || pmu.starts_with("cpu_") || pmu.starts_with("armv") ||
                         pmu.starts_with("apple_");
  if (parts.size() != 3 || !of_a_core) return std::string(name);
  return StrCat(parts[1], parts[2].empty() || parts[2].starts_with(':') ? "" : ":", parts[2]);
}

bool AreTwins(const RecordedEvent& a, const RecordedEvent& b) {
  const auto settings = [](const RecordedEvent& event) {
    return std::tie(event.excludes_user, event.excludes_kernel, event.frequency_mode,
                    event.has_branch_stacks, event.branches_are_filtered);
  };
  if (settings(a) != settings(b)) return false;
  // Generic events name the kind of core in the high half of their config.
  if (a.type == b.type && (a.type == PERF_TYPE_HARDWARE || a.type == PERF_TYPE_HW_CACHE)) {
    return a.config != b.config && static_cast<uint32_t>(a.config ^ b.config) == 0;
  }
  const auto is_native = [](const RecordedEvent& event) {
    return event.type == PERF_TYPE_RAW || event.type >= PERF_TYPE_MAX;
  };
  if (a.type == b.type || !is_native(a) || !is_native(b)) return false;
  return WithoutCorePmu(a.name) == WithoutCorePmu(b.name) ||
         (a.has_branch_stacks && a.config == b.config);
}

// Whether its samples spread over the code as the running time does, unlike page faults.
bool FollowsTime(const RecordedEvent& event) {
  const uint32_t which = event.config;
  if (event.type == PERF_TYPE_SOFTWARE) return which <= PERF_COUNT_SW_TASK_CLOCK;
  return event.type == PERF_TYPE_HARDWARE && which <= PERF_COUNT_HW_INSTRUCTIONS;
}

bool IsCalled(const RecordedEvent& event, std::string_view wanted) {
  const std::string name = WithoutCorePmu(event.name);
  return name == wanted || name.substr(0, name.find_first_of(":/,")) == wanted;
}

EventChoice WithTwins(const RecordingIndex& index, const RecordedEvent& leader, bool join_twins) {
  EventChoice choice{leader, {}, {}};
  choice.event.samples = 0;
  for (const RecordedEvent& event : index.events) {
    const bool is_twin = join_twins && AreTwins(event, leader);
    choice.chosen.push_back(&event == &leader || is_twin);
    if (is_twin) choice.event.name = WithoutCorePmu(leader.name);
    if (choice.chosen.back()) {
      choice.event.samples += event.samples;
    } else if (event.samples > 0) {
      choice.passed_over.push_back(event.name);
    }
  }
  return choice;
}

}  // namespace

EventChoice ChooseEvent(const RecordingIndex& index, const std::string& wanted, bool for_kernel) {
  const auto merit = [&](const RecordedEvent* event) {
    return std::tuple(event->name == wanted,
                      !(for_kernel ? event->excludes_kernel : event->excludes_user),
                      event->has_branch_stacks && !event->branches_are_filtered,
                      FollowsTime(*event), event->samples);
  };
  std::vector<const RecordedEvent*> candidates;
  std::vector<std::string> names;
  for (const RecordedEvent& event : index.events) {
    if (event.samples == 0) continue;
    names.push_back(event.name);
    if (wanted.empty() || event.name == wanted || IsCalled(event, wanted))
      candidates.push_back(&event);
  }
  if (names.empty()) {
    FailWithoutSamples(index.path,
                       ": holds no samples; record a longer run, or sample more often with perf "
                       "record's -c or -F");
  }
  if (candidates.empty()) {
    Fail(index.path, ": has no samples of an event called ", Quote(wanted),
         "; give --event one of: ", Join(names, ", "));
  }
  const RecordedEvent& best = *std::ranges::max(candidates, {}, merit);
  const bool one_kind_of_core_wanted = best.name == wanted && WithoutCorePmu(wanted) != wanted;
  return WithTwins(index, best, !one_kind_of_core_wanted);
}

std::string UnitOf(const RecordedEvent& event) {
  std::string name = Printable(WithoutCorePmu(event.name));
  name = name.substr(0, name.find_first_of(name.starts_with("event=") ? ":" : ":/,"));
  std::ranges::replace(name, ' ', '_');
  // Intel's and AMD's, so that a fleet may have both.
  if ((event.type == PERF_TYPE_RAW && (event.config == 0x20c4 || event.config == 0xc4)) ||
      name == "br_inst_retired.near_taken" || name == "ex_ret_brn_tkn" || name == "event=0xc4") {
    return kBranchUnit;
  }
  return name == "task-clock" ? kTimeUnit : name == "cpu-cycles" ? "cycles" : name;
}

std::string UndecodedTraceAdvice(const RecordingIndex& index) {
  const TraceKind kind = index.undecoded_trace;
  const char* name = kind == TraceKind::kIntelPt     ? "Intel PT"
                     : kind == TraceKind::kCoreSight ? "CoreSight"
                                                     : "hardware trace";
  return StrCat("holds undecoded ", name, " data; run 'perf inject --itrace=i10000il64 --strip",
                " -i RECORDING -o decoded.data' and convert decoded.data");
}

}  // namespace fdo
