// What being woken for nothing would do to a thread that sleeps in a system call.

#ifndef FDO_RECORD_X86_WAKING_HARM_H_
#define FDO_RECORD_X86_WAKING_HARM_H_

#include "record/process/proc.h"

namespace fdo {

enum class WakingHarm : uint8_t {
  kNone,        // The kernel goes on with the call.
  kRepairable,  // It fails or is cut short, which can be undone if the thread then stops.
  kLasting,     // It can only be begun again, with its whole timeout.
};

WakingHarm HarmOfWaking(ThreadId thread, const SystemCall& call);

}  // namespace fdo

#endif  // FDO_RECORD_X86_WAKING_HARM_H_
