// The kinds of system call that matter to a tracer.

#ifndef FDO_RECORD_X86_SYSTEM_CALLS_H_
#define FDO_RECORD_X86_SYSTEM_CALLS_H_

#include <cstdint>

#include "record/x86/registers.h"

namespace fdo {

inline constexpr uint64_t kEpollPwait2 = 441;  // Older headers lack it.

// A wait that the kernel resumes by itself after an interruption, with what is left of its timeout.
bool SurvivesInterruption(uint64_t call);

// A call that an interruption makes fail with EINTR or return a short count.
bool IsFragile(uint64_t call);

// This takes a thread that is entering the call.
bool InstallsFaultHandler(const Registers& registers);

// These take a thread that is about to make it.
bool MayRunUnderAnotherSignalMask(const Registers& registers);
bool StartsTracing(const Registers& registers);

bool ChangesMappings(uint64_t call);

}  // namespace fdo

#endif  // FDO_RECORD_X86_SYSTEM_CALLS_H_
