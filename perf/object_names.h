// What the names that perf gives to mappings mean.

#ifndef FDO_PERF_OBJECT_NAMES_H_
#define FDO_PERF_OBJECT_NAMES_H_

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.h"

namespace fdo {

// Followed by the name of the symbol whose run-time address is the mapping's offset.
inline constexpr std::string_view kKernelImagePrefix = "[kernel.kallsyms]";

inline bool IsKernelImage(std::string_view path) { return path.starts_with(kKernelImagePrefix); }

inline bool IsModuleFile(std::string_view path) {
  return path.ends_with(".ko") || BaseName(path).find(".ko.") != std::string_view::npos;
}

// "/lib/modules/.../snd-pcm.ko.xz" and "[snd_pcm]" are both "snd_pcm".
inline std::string ModuleName(std::string_view path) {
  std::string_view base = BaseName(path);
  if (base.starts_with('[') && base.ends_with(']')) base = base.substr(1, base.size() - 2);
  std::string name(base.substr(0, base.find('.')));
  std::ranges::replace(name, '-', '_');
  return name;
}

inline std::string_view WithoutDeletedMark(std::string_view path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.ends_with(kMark) ? path.substr(0, path.size() - kMark.size()) : path;
}

inline bool NamesHugePages(std::string_view path) {
  return path.starts_with("/anon_hugepage") || path.find("hugetlb") != std::string_view::npos ||
         path.find("/hugepages") != std::string_view::npos || path.starts_with("/mnt/huge");
}

inline bool IsAnonymous(std::string_view path) {
  return path.empty() || path.starts_with("//anon") || path.starts_with("[anon") ||
         path.starts_with("/dev/zero") || path.starts_with("/memfd:");
}

}  // namespace fdo

#endif  // FDO_PERF_OBJECT_NAMES_H_
