#include "optimize/project.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <vector>

#include "base/error.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// These scripts get the build directory in $dir, and the options to configure it with in "$@". What
// a project finds out about its compiler must not depend on us, so that step is not intercepted.

constexpr std::string_view kCMake =
    R"sh([ -e "$dir/CMakeCache.txt" ] || FDO_INTERCEPT='' cmake -S . -B "$dir" "$@"
cmake --build "$dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
)sh";

constexpr std::string_view kMeson =
    R"sh([ -e "$dir/build.ninja" ] || env FDO_INTERCEPT= "$@" "$dir"
ninja -C "$dir"
)sh";

constexpr std::string_view kAutotools = R"sh([ -e "$dir/config.status" ] || (
  export FDO_INTERCEPT=
  [ -e configure ] || autoreconf --install
  mkdir -p "$dir"
  top=$(realpath --relative-to="$dir" .)
  cd "$dir" && "$top/configure" "$@"
)
make -C "$dir" -j"$(nproc)"
)sh";

// A written Makefile may not be fit for parallel jobs. MAKEFLAGS can ask for those.
constexpr std::string_view kMake = "make -C \"$dir\"\n";

// RUSTFLAGS would replace the flags in the project's configuration; a wrapper adds to them. Cargo
// does not see those, so such a build starts afresh in a folder of its own.
constexpr std::string_view kCargo = R"sh([ -n "$FDO_FLAGS" ] || exec cargo build "$@"
apart=$PWD/$dir/fdo-tools
rm -rf "$apart"
mkdir -p "$apart"
trap 'rm -rf "$apart"' EXIT
trap 'exit 1' HUP INT TERM
printf '#!/bin/sh\nexec "$@" $FDO_FLAGS\n' >"$apart/wrapper"
chmod +x "$apart/wrapper"
RUSTC_WRAPPER=$apart/wrapper cargo build "$@" --target-dir "$apart"
)sh";

// A path within the project is written from its top, so that it holds in another checkout.
std::string OptionWord(std::string_view option) {
  const std::string top = fs::current_path().native() + '/';
  const size_t at = option.find(top);
  if (at == option.npos) return ShellQuote(option);
  return StrCat(ShellQuote(option.substr(0, at)), "\"$PWD\"/",
                OptionWord(option.substr(at + top.size())));
}

std::vector<std::string> LinesOf(const fs::path& file) {
  std::vector<std::string> lines;
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

// What CMake has found by itself, such as the paths of libraries, it is to find again.
std::string CMakeOptions(const fs::path& directory, const fs::path& /*binary*/) {
  const llvm::Regex chosen(
      "^([^#/][^:]*:(BOOL|STRING|UNINITIALIZED)|"
      "CMAKE_([A-Za-z]+_COMPILER|TOOLCHAIN_FILE|INSTALL_PREFIX|PREFIX_PATH):[A-Z]*PATH)=.");
  constexpr std::string_view kGenerator = "CMAKE_GENERATOR:INTERNAL=";
  std::string options;
  for (const std::string& line : LinesOf(directory / "CMakeCache.txt")) {
    if (chosen.match(line)) StrAppend(options, " \\\n  ", OptionWord("-D" + line));
    if (line.starts_with(kGenerator))
      StrAppend(options, " \\\n  -G ", ShellQuote(line.substr(kGenerator.size())));
  }
  return options.empty() ? " -DCMAKE_BUILD_TYPE=Release" : options;
}

std::vector<llvm::json::Object> ObjectsIn(const llvm::json::Value* list) {
  std::vector<llvm::json::Object> objects;
  if (list == nullptr || list->getAsArray() == nullptr) return objects;
  for (const llvm::json::Value& value : *list->getAsArray()) {
    if (value.getAsObject() != nullptr) objects.push_back(*value.getAsObject());
  }
  return objects;
}

std::vector<llvm::json::Object> ObjectsInFile(const fs::path& file) {
  const auto list = llvm::expectedToOptional(llvm::json::parse(Join(LinesOf(file), "\n")));
  return ObjectsIn(list ? &*list : nullptr);
}

// As a shell would take them. Meson puts ccache in front by itself, where there is one.
std::string WordsOf(const llvm::json::Array* list) {
  std::vector<std::string> words;
  for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
    const std::string word = (*list)[i].getAsString().value_or("").str();
    if (i > 0 || !word.ends_with("ccache")) words.push_back(ShellQuote(word));
  }
  return Join(words, " ");
}

// The whole command. What Meson took from the environment is not among the options that it was
// given, but it is in its description of the build.
std::string MesonOptions(const fs::path& directory, const fs::path& /*binary*/) {
  if (!fs::exists(directory / "meson-private")) return " meson setup --buildtype=release";
  std::map<std::string, std::string> compilers;
  for (const llvm::json::Object& target :
       ObjectsInFile(directory / "meson-info/intro-targets.json")) {
    for (const llvm::json::Object& part : ObjectsIn(target.get("target_sources")))
      compilers.emplace(part.getString("language").value_or("").str(),
                        WordsOf(part.getArray("compiler")));
  }
  std::string command;
  for (const auto& [language, variable] :
       {std::pair("c", "CC="), {"cpp", "CXX="}, {"fortran", "FC="}}) {
    if (compilers.contains(language))
      StrAppend(command, ' ', OptionWord(variable + compilers[language]));
  }
  command += " meson setup";
  for (const llvm::json::Object& option :
       ObjectsInFile(directory / "meson-info/intro-buildoptions.json")) {
    const std::string name = option.getString("name").value_or("").str();
    const std::string words = WordsOf(option.getArray("value"));
    if (name.ends_with("_args") && !words.empty())
      StrAppend(command, ' ', OptionWord(StrCat("-D", name, '=', words)));
  }
  for (std::string line : LinesOf(directory / "meson-private/cmd_line.txt")) {
    if (line == "[properties]") break;
    if (const size_t at = line.find(" = "); at != line.npos)
      StrAppend(command, ' ', OptionWord("-D" + line.replace(at, 3, "=")));
  }
  return command;
}

// config.status has them quoted for a shell, twice.
std::string ConfigureOptions(const fs::path& directory, const fs::path& /*binary*/) {
  for (const std::string& line : LinesOf(directory / "config.status")) {
    if (line.starts_with("ac_cs_config="))
      return StrCat('\n', line, "\neval set -- \"$ac_cs_config\"");
  }
  return "";
}

// Cargo puts a binary in TARGET-DIR/[TRIPLE/]PROFILE/[examples/].
std::string CargoOptions(const fs::path& /*directory*/, const fs::path& binary) {
  fs::path folder = binary.parent_path();
  const bool is_example = folder.filename() == "examples";
  if (is_example) folder = folder.parent_path();
  const std::string profile = folder.filename();
  const std::string above = folder.parent_path().filename();
  return StrCat(" --profile ", ShellQuote(profile == "debug" ? "dev" : profile),
                above.find("-linux-") == std::string::npos ? "" : " --target " + ShellQuote(above),
                is_example ? " --examples" : "");
}

struct BuildSystem {
  std::string_view name;
  std::vector<std::string_view> configured_files;  // In a build directory.
  std::vector<std::string_view> source_files;
  bool builds_apart;
  std::string_view commands;
  std::string (*options)(const fs::path& directory, const fs::path& binary) = nullptr;
};

// Those that generate a Makefile come before Make.
std::vector<BuildSystem> BuildSystems() {
  return {{"CMake", {"CMakeCache.txt"}, {"CMakeLists.txt"}, true, kCMake, CMakeOptions},
          {"Meson", {"meson-private"}, {"meson.build"}, true, kMeson, MesonOptions},
          {"autotools",
           {"config.status"},
           {"configure.ac", "configure.in"},
           false,
           kAutotools,
           ConfigureOptions},
          {"Cargo", {}, {"Cargo.toml"}, true, kCargo, CargoOptions},
          {"Make", {}, {"GNUmakefile", "Makefile", "makefile"}, false, kMake}};
}

bool HasAny(const fs::path& directory, std::span<const std::string_view> files) {
  std::error_code ignored;
  return std::ranges::any_of(
      files, [&](std::string_view file) { return fs::exists(directory / file, ignored); });
}

Project Describe(const BuildSystem& system, const std::vector<std::string>& binaries,
                 const fs::path& directory) {
  Project project{std::string(system.name), binaries, directory,
                  StrCat("dir=", ShellQuote(directory.native()), '\n')};
  if (system.options != nullptr)
    StrAppend(project.commands, "set --", system.options(directory, PathFromTop(binaries[0])),
              '\n');
  project.commands += system.commands;
  if (system.name != "Cargo") return project;
  project.tree.clear();
  for (const std::string& binary : binaries) {
    const std::string within =
        ShellQuote(fs::path(PathFromTop(binary)).lexically_relative(directory).native());
    StrAppend(project.commands, "install -D \"$apart\"/", within, " \"$dir\"/", within, '\n');
  }
  return project;
}

// Its objects may lie anywhere, so make is told to make everything. In an autotools project that
// would also generate the sources again.
Project OwnCommand(const std::vector<std::string>& binaries, const std::string& command) {
  constexpr std::array<std::string_view, 3> kGenerated = {"configure", "configure.ac",
                                                          "config.status"};
  return {"--build", binaries, ".",
          StrCat(HasAny(".", kGenerated) ? "" : "export GNUMAKEFLAGS=--always-make\n", "sh -c ",
                 ShellQuote(command), '\n')};
}

}  // namespace

std::string PathFromTop(const std::string& path) {
  return fs::absolute(path).lexically_normal().lexically_proximate(fs::current_path());
}

Project FindProject(const std::vector<std::string>& binaries, const std::string& build_command) {
  if (!build_command.empty()) return OwnCommand(binaries, build_command);
  const std::vector<BuildSystem> systems = BuildSystems();
  const fs::path path = PathFromTop(binaries[0]);
  for (fs::path directory = path.parent_path();; directory = directory.parent_path()) {
    for (const BuildSystem& system : systems) {
      if (HasAny(directory, system.configured_files)) {
        return Describe(system, binaries, directory.empty() ? "." : directory);
      }
    }
    if (directory.empty() || directory.filename() == "..") break;
  }
  // Projects often have several build systems. One that builds apart from the sources would not put
  // the binary among them.
  const fs::path first = path.has_parent_path() ? *path.begin() : ".";
  constexpr std::array<std::string_view, 3> kSourceMarks = {"CMakeLists.txt", "meson.build",
                                                            "Makefile"};
  const bool among_sources = first == "." || first == ".." || HasAny(first, kSourceMarks);
  for (const BuildSystem& system : systems) {
    if (!HasAny(".", system.source_files) || (system.builds_apart && among_sources)) continue;
    return Describe(system, binaries, system.builds_apart ? first : ".");
  }
  Fail(binaries[0],
       ": no CMake, Meson, autotools, Cargo or Make project here builds it; run this from ",
       "the top of the project, with --binary in its build directory, or give the command, as in ",
       "--build='cc -O2 *.c -o app'");
}

}  // namespace fdo
