#include "optimize/recipe.h"

#include <filesystem>

#include "base/text.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlainPath =
    R"sh(# Flags are split at spaces, and build systems read quotes in them, so such a path gets an alias.
case $profiles in *[!A-Za-z0-9/._+-]*)
  scratch=$(mktemp -d /tmp/fdo.XXXXXX)
  trap 'rm -r "$scratch"' EXIT
  ln -s "$profiles" "$scratch/profiles"
  profiles=$scratch/profiles
esac
)sh";

// launch/intercepted.h has the meaning of these.
std::string Settings(const Recipe& recipe) {
  std::string out = StrCat("export FDO_FLAGS=\"", Join(recipe.flags, " "), "\"\n");
  if (recipe.flags.empty() && !recipe.launched) return out + "export FDO_INTERCEPT_FLAGS=\n";
  out += "export FDO_INTERCEPT_FLAGS=\"$FDO_FLAGS\" FDO_INTERCEPT_TOP=\"$PWD\" CCACHE_DISABLE=1\n";
  for (const std::string& setting : recipe.environment) StrAppend(out, "export ", setting, '\n');
  if (!recipe.launched) return out;
  const bool records = recipe.launched->empty();
  StrAppend(out, "export FDO_INTERCEPT_PROFILE=\"", records ? "" : "$profiles/", *recipe.launched,
            "\"\n");
  if (recipe.flags.empty()) {
    StrAppend(out, "FDO_FLAGS=-DFDO_TOOLS_", records ? "RECORD" : "USE",
              " # For builds that compile again only when their flags change.\n");
  }
  return out;
}

std::string RebuildCommand(const Project& project, const Recipe& recipe) {
  std::string out =
      StrCat("PATH=$PATH:", ShellQuote(fs::path(FindCompanion("fdo_cc")).parent_path().native()),
             "\nfdo_optimize --rebuild=", ShellQuote(project.tree), " --out=\"$profiles\"");
  if (!recipe.flags.empty() || recipe.launched) StrAppend(out, " --compiler=", project.compiler);
  if (recipe.launched) out += " --profile=\"$FDO_INTERCEPT_PROFILE\"";
  for (const std::string& binary : project.binaries) {
    StrAppend(out, " --binary=", ShellQuote(PathFromTop(binary)));
  }
  return StrCat(out, " --build=\"$(cat <<'END_OF_BUILD'\n", project.commands,
                "END_OF_BUILD\n)\"\n");
}

}  // namespace

Recipe Recipe::With(const Recipe& more) const {
  Recipe sum = *this;
  sum.flags.insert(sum.flags.end(), more.flags.begin(), more.flags.end());
  sum.profiles.insert(sum.profiles.end(), more.profiles.begin(), more.profiles.end());
  sum.rewrite += more.rewrite;
  sum.environment.insert(more.environment.begin(), more.environment.end());
  if (more.launched && launched.value_or("").empty()) sum.launched = more.launched;
  return sum;
}

Recipe Recipe::Launched(const std::string& profile) {
  Recipe recipe{.launched = profile};
  if (!profile.empty()) recipe.profiles = {profile};
  return recipe;
}

std::string WriteScript(const Project& project, const Recipe& recipe, const std::string& folder,
                        Script kind) {
  const std::string top = fs::proximate(fs::current_path(), fs::absolute(folder));
  std::string script =
      StrCat("#!/bin/sh\n", kScriptMark, " It builds with the profiles beside it.\n",
             "set -e\n"
             "profiles=$(CDPATH='' cd -P -- \"$(dirname -- \"$0\")\" && pwd)\n"
             "cd -P \"$profiles\"/",
             ShellQuote(top), "\n# Waits for the build to clean up.\ntrap 'exit 1' HUP INT TERM\n");
  if (!recipe.profiles.empty()) script += kPlainPath;
  if (kind == Script::kBuild) StrAppend(script, Settings(recipe), "(\n", project.commands, ")\n");
  if (kind == Script::kAlone) StrAppend(script, Settings(recipe), RebuildCommand(project, recipe));
  if (kind != Script::kBuild && !recipe.rewrite.empty()) {
    StrAppend(script, "\nbinary=$(realpath ", ShellQuote("./" + PathFromTop(project.binaries[0])),
              ")\n", recipe.rewrite, '\n');
  }
  return script;
}

}  // namespace fdo
