#include "optimize/project.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "base/error.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// These scripts get the build directory in $dir, and the number of CPUs in $jobs.

// The hook reads the environment, so it does no harm even if a killed run leaves it in the cache.
constexpr std::string_view kCMake =
    R"sh([ -e "$dir/CMakeCache.txt" ] || cmake -S . -B "$dir" -DCMAKE_BUILD_TYPE=Release
if [ -n "$FDO_FLAGS" ]; then
  hook=$(cd "$dir" && pwd)/fdo-flags.cmake
  own=$(sed -n 's/^CMAKE_PROJECT_INCLUDE:[A-Z]*=//p' "$dir/CMakeCache.txt")
  if [ -n "$own" ] && [ "$own" != "$hook" ]; then
    echo "CMAKE_PROJECT_INCLUDE is in use already; give the build command with --build" >&2
    exit 1
  fi
  cat >"$hook" <<'END'
include_guard(GLOBAL)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:$ENV{FDO_FLAGS}>")
add_link_options("SHELL:$ENV{FDO_FLAGS}")
END
  trap 'cmake -U CMAKE_PROJECT_INCLUDE "$dir" >/dev/null && rm "$hook"' EXIT
  trap 'exit 1' HUP INT TERM
  cmake -DCMAKE_PROJECT_INCLUDE="$hook" "$dir"
fi
cmake --build "$dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" ${FDO_FLAGS:+--clean-first}
)sh";

// Meson's options can be replaced but not added to, so the flags go into a copy of its rules.
constexpr std::string_view kMeson =
    R"sh([ -e "$dir/build.ninja" ] || meson setup --buildtype=release "$dir"
rules=build.ninja
if [ -n "$FDO_FLAGS" ]; then
  ninja -C "$dir" build.ninja
  rules=fdo.ninja
  trap 'rm -f "$dir/fdo.ninja"' EXIT
  sed -E "/^rule (c|cpp)_(COMPILER|LINKER|PCH)(_RSP)?\$/,/^\$/ s|^ command = .*|& $FDO_FLAGS|" \
    "$dir/build.ninja" >"$dir/$rules"
  ninja -C "$dir" -t clean
fi
ninja -C "$dir" -f $rules
)sh";

constexpr std::string_view kAskMake = R"sh(value() {
  make -s -C "$dir" --eval="fdo-value: ; @:\$(info fdo-value=\$($1))" fdo-value |
    sed -n 's/^fdo-value=//p'
}
)sh";

// Automake leaves CFLAGS to the user, and passes it to the linker too.
constexpr std::string_view kAutotools = R"sh(if [ ! -e "$dir/config.status" ]; then
  [ -e configure ] || autoreconf --install
  ./configure
fi
make -C "$dir" clean
make -C "$dir" -j"$jobs" ${FDO_FLAGS:+"CFLAGS=$(value CFLAGS) $FDO_FLAGS"} \
  ${FDO_FLAGS:+"CXXFLAGS=$(value CXXFLAGS) $FDO_FLAGS"}
)sh";

// A written Makefile keeps its own flags in CFLAGS, and may link without them, so ours ride on the
// compiler's name. It may not be fit for parallel jobs either: MAKEFLAGS can ask for those.
constexpr std::string_view kMake = R"sh(always=--always-make
if make -C "$dir" -n clean >/dev/null 2>&1 && make -C "$dir" clean; then always=; fi
make -C "$dir" $always ${FDO_FLAGS:+"CC=$(value CC) $FDO_FLAGS"} \
  ${FDO_FLAGS:+"CXX=$(value CXX) $FDO_FLAGS"}
)sh";

// RUSTFLAGS would replace the flags in the project's configuration; a wrapper adds to them.
constexpr std::string_view kCargo = R"sh(cargo clean "$@"
if [ -n "$FDO_FLAGS" ]; then
  mkdir -p "$dir"
  RUSTC_WRAPPER=$(cd "$dir" && pwd)/fdo-rustc
  export RUSTC_WRAPPER
  printf '#!/bin/sh\nexec "$@" $FDO_FLAGS\n' >"$RUSTC_WRAPPER"
  chmod +x "$RUSTC_WRAPPER"
fi
cargo build "$@" $targets
)sh";

struct BuildSystem {
  std::string_view name;
  std::vector<std::string_view> configured_files;  // In a build directory.
  std::vector<std::string_view> source_files;
  bool builds_apart;
  std::string commands;
};

// Those that generate a Makefile come before Make.
std::vector<BuildSystem> BuildSystems() {
  return {{"CMake", {"CMakeCache.txt"}, {"CMakeLists.txt"}, true, std::string(kCMake)},
          {"Meson", {"meson-private"}, {"meson.build"}, true, std::string(kMeson)},
          {"autotools",
           {"config.status"},
           {"configure.ac", "configure.in"},
           false,
           StrCat(kAskMake, kAutotools)},
          {"Cargo", {}, {"Cargo.toml"}, true, std::string(kCargo)},
          {"Make", {}, {"GNUmakefile", "Makefile", "makefile"}, false, StrCat(kAskMake, kMake)}};
}

bool HasAny(const fs::path& directory, std::span<const std::string_view> files) {
  std::error_code ignored;
  return std::ranges::any_of(
      files, [&](std::string_view file) { return fs::exists(directory / file, ignored); });
}

// Cargo puts a binary in TARGET-DIR/[TRIPLE/]PROFILE/[examples/].
std::string CargoArguments(const fs::path& binary) {
  fs::path directory = binary.parent_path();
  const bool is_example = directory.filename() == "examples";
  if (is_example) directory = directory.parent_path();
  const std::string profile = directory.filename();
  const std::string above = directory.parent_path().filename();
  return StrCat("set -- --profile ", ShellQuote(profile == "debug" ? "dev" : profile),
                above.find("-linux-") == std::string::npos ? "" : " --target " + ShellQuote(above),
                "\ntargets=", is_example ? "--examples" : "", '\n');
}

Project Describe(const BuildSystem& system, const std::string& binary, const fs::path& directory) {
  std::string commands = StrCat("dir=", ShellQuote(directory.string()), '\n');
  if (system.commands.find("$jobs") != std::string::npos) commands += "jobs=$(nproc)\n";
  if (system.name == "Cargo") commands += CargoArguments(fs::path(binary).lexically_normal());
  return {std::string(system.name), binary, directory, commands + system.commands};
}

// make would find the last stage's objects up to date. Told to make everything, it would also
// regenerate the sources of an autotools project, so there the command has to clean.
Project OwnCommand(const std::string& binary, const std::string& command) {
  constexpr std::array<std::string_view, 3> kGenerated = {"configure", "configure.ac",
                                                          "config.status"};
  return {"--build", binary, ".",
          StrCat(HasAny(".", kGenerated) ? "" : "export GNUMAKEFLAGS=--always-make\n", "sh -c ",
                 ShellQuote(command), '\n')};
}

}  // namespace

std::string FileBehindLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path file = path;
  for (int i = 0; i < kMostLinks && fs::is_symlink(file); ++i) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  return file;
}

Project FindProject(const std::string& binary, const std::string& build_command) {
  if (!build_command.empty()) return OwnCommand(binary, build_command);
  const std::vector<BuildSystem> systems = BuildSystems();
  const fs::path path =
      fs::absolute(binary).lexically_normal().lexically_proximate(fs::current_path());
  for (fs::path directory = path.parent_path();; directory = directory.parent_path()) {
    for (const BuildSystem& system : systems) {
      if (HasAny(directory, system.configured_files)) {
        return Describe(system, binary, directory.empty() ? "." : directory);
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
    return Describe(system, binary, system.builds_apart ? first : ".");
  }
  Fail(binary, ": no CMake, Meson, autotools, Cargo or Make project here builds it; run this from ",
       "the top of the project, with --binary in its build directory, or give the command, as in ",
       "--build='cc -O2 $FDO_FLAGS *.c -o app'");
}

}  // namespace fdo
