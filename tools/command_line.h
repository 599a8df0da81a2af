// What every main shares: flag parsing, --help, --version, --jobs, --timings and the exit status.

#ifndef FDO_TOOLS_COMMAND_LINE_H_
#define FDO_TOOLS_COMMAND_LINE_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/diagnostics.h"

namespace fdo {

struct Tool {
  std::string name;
  std::string example;  // Starts --help. One command a line.
  std::string about;    // Its first sentence is the man page's title.
  // The flags that --help lists, in order; spaces separate them too. Others are accepted unlisted.
  std::vector<std::string> flags = {};
  std::map<std::string, std::string> aliases = {};   // Other name -> flag.
  std::map<std::string, std::string> defaults = {};  // For flags that several tools share.
  // Flags of the tool that this one replaces, which draw a warning. "NAME=" takes a value.
  std::string ignored = {};
  bool takes_arguments = false;
  // The first argument ends the flags, as for a tool that runs a command.
  bool arguments_are_a_command = false;
};

// Names of flags, separated by spaces. In each, * stands for any text.
struct FlagSet {
  std::string names;
  bool all_others = false;
};

// --jobs and --timings suit every mode, so they are never among the others.
inline FlagSet AllBut(const std::string& names) { return {names + " jobs timings", true}; }

// Flags take one dash or two, underscores or hyphens, and "=VALUE" or a separate value.
// --flagfile=FILE stands for the words in FILE.
struct CommandLine {
  std::vector<std::string> arguments;
  std::multimap<std::string, std::string> given;  // Flag -> value, in order of appearance.
  int jobs = 1;
  Diagnostics* diagnostics = nullptr;

  bool Has(const std::string& flag) const { return given.contains(flag); }

  // Each value of a flag that may be repeated, or else its default unless that is empty.
  std::vector<std::string> Values(const std::string& flag) const;

  // Fails with "--FLAG has no effect WHEN" if one of `flags` was given. A mode should refuse AllBut
  // what it uses, so that a flag added later cannot be lost in it.
  void Refuse(const FlagSet& flags, std::string_view when) const;

  // The same as a warning. This is for what the tools that we replace accept, so that their
  // scripts keep working, and for what only the input can show.
  void WarnOf(const FlagSet& flags, std::string_view when) const;
};

// Runs `body` and exits with its result. An exception becomes one message and exit status 1.
[[noreturn]] void RunTool(const Tool& tool, int argc, char** argv,
                          const std::function<int(const CommandLine&, Diagnostics&)>& body);

// Ends a run as returning 0 from its body does, but leaves it to the kernel to free what the body
// holds. Taking a large profile apart would be a serial step of its own.
[[noreturn]] void ExitWithSuccess(Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_TOOLS_COMMAND_LINE_H_
