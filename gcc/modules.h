// Module groups, which only the legacy gcov version holds.
//
// Google's GCC 4 could compile a module (a source file) together with auxiliary ones, so as to
// inline across them. Its -frecord-compilation-info-in-elf left each module's options in the
// binary, and the profile says which modules belong together.

#ifndef FDO_GCC_MODULES_H_
#define FDO_GCC_MODULES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "model/source_profile.h"
#include "symbolize/binary.h"

namespace fdo {

using Modules = std::map<std::string, Module>;

// The modules that the .gnu.switches.text.* sections describe, with no groups yet. One that was
// compiled twice with different options is left out.
Modules ReadRecordedModules(const Binary& binary);

struct ModuleGroupOptions {
  uint32_t cutoff_percent = 85;      // Of all calls, the share to follow, hottest first.
  uint64_t max_memory_kb = 3 << 20;  // What compiling a group may take.
};

// Joins modules where one has inlined code of the other or often calls it. `files` gives the source
// file of each function. Returns the modules that are in some group.
Modules GroupModules(Modules modules, const SourceProfile& profile,
                     const std::map<std::string, std::string>& files,
                     const ModuleGroupOptions& options);

// Writes PROFILE.imports, from which build systems learn the groups: "MODULE: AUXILIARY..." on each
// line. Does nothing if the profile goes to a pipe or a device.
void WriteImportsBeside(const std::string& profile_path, const Modules& modules);

}  // namespace fdo

#endif  // FDO_GCC_MODULES_H_
