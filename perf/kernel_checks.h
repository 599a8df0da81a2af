// What can go wrong only when the binary is a kernel or one of its modules.

#ifndef FDO_PERF_KERNEL_CHECKS_H_
#define FDO_PERF_KERNEL_CHECKS_H_

#include <string>

#include "perf/binary_match.h"

namespace fdo {

// The cause and the cure if the recording cannot have samples in any kernel code; else empty.
std::string WhyNoKernelSamples(const RecordingIndex& index);

// perf often has no build id for a compressed module. Its path still names the kernel's release,
// so this fails if `module` was built for another.
void CheckModuleRelease(const RecordingIndex& index, const ElfFile& module,
                        const BinaryMatch& match);

}  // namespace fdo

#endif  // FDO_PERF_KERNEL_CHECKS_H_
