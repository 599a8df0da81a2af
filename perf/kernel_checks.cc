#include "perf/kernel_checks.h"

#include <algorithm>

#include "base/error.h"
#include "symbolize/module_layout.h"

namespace fdo {
namespace {

std::string_view ReleaseInPath(std::string_view path) {
  constexpr std::string_view kDirectory = "/lib/modules/";
  const size_t start = path.find(kDirectory);
  if (start == std::string_view::npos) return {};
  path.remove_prefix(start + kDirectory.size());
  // Android keeps its modules in that directory itself.
  const size_t end = path.find('/');
  const bool is_release = end != std::string_view::npos && path[0] >= '0' && path[0] <= '9';
  return is_release ? path.substr(0, end) : "";
}

}  // namespace

std::string WhyNoKernelSamples(const RecordingIndex& index) {
  if (std::ranges::all_of(index.events, [](const RecordedEvent& event) {
        return event.samples == 0 || event.excludes_kernel;
      })) {
    return "it covers user code only; record as root, with -a and an event that has no ':u'";
  }
  if (std::ranges::none_of(index.changes, [](const ProcessChange& change) {
        return change.pid == kKernelPid && (change.start != 0 || change.offset != 0);
      })) {
    return "the kernel's addresses were hidden from perf; record as root, with 'sysctl "
           "kernel.kptr_restrict=0'";
  }
  return "";
}

void CheckModuleRelease(const RecordingIndex& index, const ElfFile& module,
                        const BinaryMatch& match) {
  if (match.by_build_id) return;
  std::string_view magic = VersionMagic(module);
  const std::string_view built_for = TakeWord(magic);
  for (const std::string& path : match.paths) {
    const std::string_view recorded = ReleaseInPath(path);
    if (built_for.empty() || recorded.empty() || built_for == recorded) continue;
    Fail(module.path(), " is for Linux ", Printable(built_for), ", but ", index.path, " recorded ",
         Printable(path), "; name the module of that release (--ignore_build_id overrides)");
  }
}

}  // namespace fdo
