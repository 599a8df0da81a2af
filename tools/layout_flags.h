// --format=propeller and --format=order, which several tools have.

#ifndef FDO_TOOLS_LAYOUT_FLAGS_H_
#define FDO_TOOLS_LAYOUT_FLAGS_H_

#include <string>

#include "tools/command_line.h"

namespace fdo {

// For Tool::ignored.
inline constexpr char kIgnoredPropellerFlags[] =
    "propeller_inter_function_ordering propeller_verbose_cluster_output propeller_cfg_dump_dir=";

// Each converts the binaries and recordings that the flags name, and writes `out`.
void WritePropellerLayout(const std::string& out, const CommandLine& command,
                          Diagnostics& diagnostics);
void WriteFunctionOrder(const std::string& out, const CommandLine& command,
                        Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_TOOLS_LAYOUT_FLAGS_H_
