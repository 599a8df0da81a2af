#include "optimize/recipe.h"

#include <filesystem>

#include "base/text.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

constexpr std::string_view kPlainPath =
    R"sh(scratch=$(mktemp -d /tmp/fdo.XXXXXX)
trap 'rm -r "$scratch"' EXIT
# Build systems split flags at spaces and read quotes in them, so such a path gets an alias.
case $profiles in *[!A-Za-z0-9/._+-]*)
  ln -s "$profiles" "$scratch/profiles"
  profiles=$scratch/profiles
esac
)sh";

}  // namespace

Recipe Recipe::With(const Recipe& more) const {
  Recipe sum = *this;
  sum.flags.insert(sum.flags.end(), more.flags.begin(), more.flags.end());
  sum.profiles.insert(sum.profiles.end(), more.profiles.begin(), more.profiles.end());
  sum.rewrite += more.rewrite;
  sum.prepare += more.prepare;
  sum.environment.insert(more.environment.begin(), more.environment.end());
  return sum;
}

std::string WriteScript(const Project& project, const Recipe& recipe, const std::string& folder,
                        bool builds) {
  namespace fs = std::filesystem;
  const std::string top = fs::proximate(fs::current_path(), fs::absolute(folder));
  const std::string binary =
      fs::absolute(FileBehindLinks(project.binary)).lexically_proximate(fs::current_path());
  std::string script =
      StrCat("#!/bin/sh\n", kScriptMark, " It builds with the profiles beside it.\n",
             "set -e\n"
             "profiles=$(CDPATH='' cd -P -- \"$(dirname -- \"$0\")\" && pwd)\n"
             "cd \"$profiles\"/",
             ShellQuote(top), "\n# Waits for the build to clean up.\ntrap 'exit 1' HUP INT TERM\n");
  if (!recipe.profiles.empty()) script += kPlainPath;
  if (builds) {
    StrAppend(script, recipe.prepare, "\nexport FDO_FLAGS=\"", Join(recipe.flags, " "), "\"\n");
    for (const std::string& setting : recipe.environment)
      StrAppend(script, "export ", setting, '\n');
    if (!recipe.profiles.empty()) {
      script += "export CCACHE_DISABLE=1 # It does not notice every kind of profile changing.\n";
    }
    StrAppend(script, "rm -f -- ", ShellQuote(binary), "\n(\n", project.commands, ")\n");
  }
  if (!recipe.rewrite.empty()) {
    StrAppend(script, "\nbinary=", ShellQuote("./" + binary), '\n', recipe.rewrite, '\n');
  }
  return script;
}

}  // namespace fdo
