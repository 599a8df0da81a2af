// Chooses the one event of a recording to make a profile from. Unrelated events are never added.

#ifndef FDO_PERF_EVENT_CHOICE_H_
#define FDO_PERF_EVENT_CHOICE_H_

#include <string>
#include <vector>

#include "perf/recording.h"

namespace fdo {

struct EventChoice {
  RecordedEvent event;       // For a hybrid CPU, the twins of its kinds of core taken together.
  std::vector<bool> chosen;  // By index into RecordingIndex::events.
  std::vector<std::string> passed_over;  // The other events that have samples.

  bool gives_ranges() const { return event.has_branch_stacks && !event.branches_are_filtered; }
};

// Takes the event called `wanted`, or if that is empty the one that makes the best profile of
// kernel or of user code. Fails if there is none with samples.
EventChoice ChooseEvent(const RecordingIndex& index, const std::string& wanted, bool for_kernel);

// What the event's period counts, as one word that is the same for every spelling of the event.
std::string UnitOf(const RecordedEvent& event);

// What is wrong with a recording of a hardware trace, and the command that decodes it.
std::string UndecodedTraceAdvice(const RecordingIndex& index);

}  // namespace fdo

#endif  // FDO_PERF_EVENT_CHOICE_H_
