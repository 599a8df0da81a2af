// One command line of GCC's or clang's driver, taken apart.

#ifndef FDO_LAUNCH_COMMAND_H_
#define FDO_LAUNCH_COMMAND_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fdo {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct CompilerCommand {
  enum class Goal : uint8_t {
    kOther,  // Preprocessing, a question about the compiler, or a build with a profile of its own.
    kAssembly,
    kObject,
    kLink,
  };
  struct Argument {
    enum class Kind : uint8_t { kOption, kSource, kHeader, kOtherInput };

    Kind kind = Kind::kOption;
    Words words;                // An option and its value, or a path.
    std::string language = {};  // For an input, that of the last -x.
  };

  // `words` start with the compiler, or with a program such as ccache that runs it.
  explicit CompilerCommand(const Words& words);

  // The value of the last option that starts so. Null if there is none.
  const std::string* Last(std::string_view prefix) const;
  bool Has(std::string_view option) const;
  size_t CountOf(Argument::Kind kind) const;

  bool optimizes() const;
  bool has_lto() const;
  bool has_debug_info() const;

  // A path as the debug info will have it: absolute, unless a prefix map says otherwise.
  std::string InDebugInfo(std::string_view path) const;

  std::string compiler;
  std::vector<Argument> arguments;  // With response files read, and without -c, -S, -o and -x.
  Goal goal = Goal::kLink;
  std::string output;  // Empty if the compiler chooses it.
};

// The work of a command on one of its sources.
struct Compilation {
  // `driver` starts each command line. For a command that also links, `object` is where the object
  // waits.
  Compilation(const CompilerCommand& whole, Words driver, const CompilerCommand::Argument& input,
              const std::string& object);

  // The command line, with `more` after the user's options.
  Words With(const Words& more) const;

  // The same, but it leaves only assembly at `scratch` + ".s", and no file of the user's changes.
  Words Apart(const std::string& scratch, const Words& more) const;

  const CompilerCommand& command;
  Words start;  // The compiler, the options and the source.
  std::string source;
  std::string output;
  std::string side_stem;     // The compiler names its other outputs by this and a suffix.
  std::string dependencies;  // The file that gets them, if any.
};

}  // namespace fdo

#endif  // FDO_LAUNCH_COMMAND_H_
