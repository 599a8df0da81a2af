// The one way from --binary, and the flags that find its debug info, to open files.

#ifndef FDO_TOOLS_BINARY_FLAGS_H_
#define FDO_TOOLS_BINARY_FLAGS_H_

#include <string>
#include <vector>

#include "symbolize/binary.h"
#include "tools/command_line.h"

namespace fdo {

// Unless a whole value names a file, commas or semicolons separate paths, and @FILE lists them.
std::vector<std::string> PathsOf(const CommandLine& command, const std::string& flag);

// Each tool defines `flag` itself, since its meaning differs.
BinaryOptions BinaryOptionsFromFlags(const CommandLine& command,
                                     const std::string& flag = "binary");

std::vector<Binary> OpenBinaries(const CommandLine& command);

// `why` explains the refusal of a second one.
Binary OpenOneBinary(const CommandLine& command, std::string_view why);

// Fails now if an output cannot be written, or would replace another, one of `inputs`, or a file
// that a flag names as an input. An empty name is no output.
void CheckOutputs(const CommandLine& command, const std::vector<std::string>& outputs,
                  std::vector<std::string> inputs = {});

}  // namespace fdo

#endif  // FDO_TOOLS_BINARY_FLAGS_H_
