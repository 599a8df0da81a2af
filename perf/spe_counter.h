// The counting pass over Arm SPE records, be they raw or decoded by perf.

#ifndef FDO_PERF_SPE_COUNTER_H_
#define FDO_PERF_SPE_COUNTER_H_

#include "perf/address_spaces.h"
#include "perf/event_choice.h"
#include "perf/recording_counter.h"
#include "perf/spe_recording.h"

namespace fdo {

// The recording's raw SPE trace, unless it has branch stacks too or `options` choose another event.
const SpeRecording* ChooseSpeTrace(const Recording& recording, const ReadOptions& options);

// Gives operations, and as `counts` only their plain samples.
CountedRecording CountSpeTrace(const SpeRecording& trace, const BinaryMatches& matches,
                               const CodeSpace& code, const ReadOptions& options,
                               Diagnostics& diagnostics);

// Decoded SPE passes for branch stacks until they are counted, and no branch follows another. This
// then counts the event again, as operations, and replaces `counted`.
void RecountIfDecodedSpe(const Recording& recording, const EventChoice& choice,
                         const AddressSpaces& spaces, const CodeSpace& code,
                         const ReadOptions& options, CountedRecording& counted);

}  // namespace fdo

#endif  // FDO_PERF_SPE_COUNTER_H_
