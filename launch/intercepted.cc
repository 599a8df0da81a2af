#include "launch/intercepted.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "launch/process.h"

namespace fdo {
namespace {

std::string_view Setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Those that the build has passed on by itself, from $FDO_FLAGS, move to the end.
Words WithFlagsLast(Words words, const CompilerCommand& command) {
  Words flags;
  for (const std::string_view flag : Split(Setting("FDO_INTERCEPT_FLAGS"), ' ')) {
    if (!flag.empty()) flags.emplace_back(flag);
  }
  const auto passed = std::ranges::search(words, flags);
  words.erase(passed.begin(), passed.end());
  // This name is the same in every checkout, and a debugger that starts at the top finds the files.
  const std::string_view top = Setting("FDO_INTERCEPT_TOP");
  const bool has_map = command.Last("-fdebug-prefix-map") || command.Last("-ffile-prefix-map");
  if (!has_map && top.size() > 1 && top.find('=') == top.npos) {
    flags.push_back(StrCat("-fdebug-prefix-map=", top, "=/proc/self/cwd"));
  }
  return words + flags;
}

}  // namespace

bool IsIntercepted() { return !Setting("FDO_INTERCEPT").empty(); }

int LaunchIntercepted(Words words, LaunchOptions options, Diagnostics& diagnostics) {
  unsetenv("FDO_INTERCEPT");
  // With a linker's flag, even `gcc -v` would link. clang also runs itself for each of its stages.
  const CompilerCommand command(words);
  const bool has_inputs =
      command.CountOf(CompilerCommand::Argument::Kind::kOption) < command.arguments.size();
  if (!has_inputs || command.Has("-E") || words[1].starts_with("-cc1")) BecomeProgram(words);
  words = WithFlagsLast(std::move(words), command);
  if (const char* profile = std::getenv("FDO_INTERCEPT_PROFILE")) {
    options = {.profile = profile, .is_dependency = false};
  } else if (options.profile.empty()) {
    BecomeProgram(words);
  }
  return Launch(words, options, diagnostics);
}

}  // namespace fdo
