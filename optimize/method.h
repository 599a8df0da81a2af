// A method is one way to turn a recording into a faster build. Each family of them has a file, and
// methods.cc lists them all.

#ifndef FDO_OPTIMIZE_METHOD_H_
#define FDO_OPTIMIZE_METHOD_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "optimize/recipe.h"
#include "optimize/toolchain.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"

namespace fdo {

struct Conversion {
  const std::vector<Binary>& binaries;  // Those that were recorded.
  const ReadOptions& read;
  std::vector<std::string> outputs;  // The path for each of the plan's profiles.
  Diagnostics& diagnostics;
};

// What a method does with one toolchain.
struct Plan {
  std::string obstacle = {};  // Why it can do nothing, if so.
  Recipe recorded = {};       // The build to record.
  bool needs_debug_info = true;
  bool needs_call_chains = false;
  // Why recordings that the user made of this binary cannot serve, if so.
  std::function<std::string(const Binary&)> obstacle_in = {};
  std::function<void(const Conversion&)> convert = {};
  // The faster build. If it has a `rewrite`, that is run on the recorded build.
  Recipe optimized = {};
  // Finds, in the output of the rewrite, how much of the profile was used.
  std::function<std::string(std::string_view log)> summarize = {};
};

struct Method {
  // Layout methods start from the best that the compiler's methods gave.
  enum class Stage : uint8_t { kCompile, kLayout };

  std::string name;
  Stage stage;
  bool by_default;  // The first such method that works is taken.
  // The names of the profiles start with `stem`.
  std::function<Plan(const Toolchain&, const std::string& stem)> plan;
  bool is_fallback = false;  // Once chosen: it is tried only if those before it fail.
};

std::vector<Method> GccMethods();
std::vector<Method> LlvmMethods();
std::vector<Method> BoltMethods();
std::vector<Method> LinkerMethods();

// The methods for a list of names, in which "all" and "default" stand for several. A method that
// the toolchain cannot use is an error if it was named, and is left out otherwise.
// `recorded_binary` is that of the user's own recordings, or empty.
std::vector<Method> ChooseMethods(const std::vector<std::string>& names, const Toolchain& toolchain,
                                  const std::string& recorded_binary);

// With "default" and "all".
std::vector<std::string> MethodNames();

// Fails on a name that no method has.
void CheckMethodNames(const std::vector<std::string>& names);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_METHOD_H_
