#include "launch/rebuilding.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/mapped_file.h"
#include "base/output_file.h"
#include "base/text.h"
#include "launch/process.h"

namespace fdo {

void AddProfileToDependencies(const Compilation& compilation, const LaunchProfile& profile) {
  if (profile.path.empty() || !IsRegularFile(compilation.dependencies)) return;
  std::string name;
  for (const char c : profile.path)
    StrAppend(name, c == '$' ? "$" : c == ' ' || c == '#' ? "\\" : "", c);
  std::string rules(MappedFile(compilation.dependencies).bytes());
  size_t end = rules.find('\n');
  while (end != 0 && end != rules.npos && rules[end - 1] == '\\') end = rules.find('\n', end + 1);
  rules.insert(std::min(end, rules.size()), " \\\n " + name);
  if (compilation.command.Has("-MP")) StrAppend(rules, name, ":\n");
  WriteOutput(compilation.dependencies, rules);
}

bool IsPreprocessingForCache(const CompilerCommand& command) {
  std::string parent;
  std::ifstream(StrCat("/proc/", getppid(), "/comm")) >> parent;
  return command.Has("-E") && parent.ends_with("ccache");
}

void AddProfileToPreprocessed(const CompilerCommand& command, const LaunchProfile& profile) {
  const std::string compiler = ResolveProgram(command.compiler);
  std::ofstream(command.output.empty() ? "/dev/stdout" : command.output, std::ios::app)
      << "# 1 " << std::filesystem::absolute(profile.path) << "\n# 1 " << std::quoted(compiler)
      << "\n#pragma fdo_cc " << profile.digest << ' ' << StableHash(MappedFile(compiler).bytes())
      << '\n';
}

}  // namespace fdo
