// A library that fdo_optimize preloads into every process of a build. Where the process is a
// compiler, it becomes fdo_cc with that command. So no build system has to be told, and compilers
// that are named by an absolute path or run by a script are reached too.
//
// launch/intercepted.h describes the environment. This uses only the C library, to load quickly.

#include <alloca.h>
#include <fnmatch.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// As in "gcc", "gcc-12" and "x86_64-linux-gnu-gcc-12".
bool IsDriverOf(const char* family, const char* path) {
  const char* pattern = nullptr;
  if (std::strcmp(family, "gcc") == 0) pattern = "*[-/]@(gcc|g++|cc|c++|gfortran)?(-+([0-9.]))";
  if (std::strcmp(family, "clang") == 0) pattern = "*[-/]clang?(++)?(-+([0-9.]))";
  return pattern != nullptr && fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

// glibc gives constructors the arguments of main.
__attribute__((constructor)) void Intercept(int argc, char** argv) {
  char* launcher = std::getenv("FDO_INTERCEPT");
  const char* family = std::getenv("FDO_INTERCEPT_FAMILY");
  if (launcher == nullptr || *launcher == '\0' || family == nullptr) return;
  std::array<char, 4096> file{};
  if (readlink("/proc/self/exe", file.data(), file.size() - 1) < 0) return;
  if (!IsDriverOf(family, file.data())) return;

  auto** words = static_cast<char**>(alloca((argc + 2) * sizeof(char*)));
  words[0] = launcher;
  // The name that it was run by, which is what tells clang++ from clang.
  words[1] = reinterpret_cast<char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  for (int i = 1; i <= argc; ++i) words[i + 1] = argv[i];
  execv(launcher, words);
  std::perror(launcher);
  _exit(1);
}

}  // namespace
