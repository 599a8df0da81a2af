// The flags of every tool that reads recordings of a binary.

#ifndef FDO_TOOLS_RECORDING_FLAGS_H_
#define FDO_TOOLS_RECORDING_FLAGS_H_

#include <string>
#include <vector>

#include "samples/read_options.h"
#include "tools/binary_flags.h"

namespace fdo {

// For Tool::flags: --binary and --profile, then the tool's `own`, then the rarer shared ones.
std::vector<std::string> WithRecordingFlags(const std::vector<std::string>& own);

FlagSet AllButRecordingFlagsAnd(const std::string& own);

// The command line as if each plain argument were a value of `flag`.
CommandLine WithArgumentsAs(const std::string& flag, CommandLine command);

ReadOptions ReadOptionsFromFlags(const CommandLine& command);

// As CheckOutputs, and no output may be a recording, even one of a directory.
void CheckOutputsAgainstFlags(const std::vector<std::string>& outputs, const CommandLine& command);

}  // namespace fdo

#endif  // FDO_TOOLS_RECORDING_FLAGS_H_
