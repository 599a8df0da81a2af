// The source file of each function, by which GCC 16 tells static functions of one name apart.
//
// GCC compares base names, and ignores the counts of a function whose file is wrong. It also takes
// all entries of one spelling to have the same file. So namesakes are spelled NAME.lto_priv.N, as
// LTO would, whether or not the build used it; GCC drops that suffix once it has read the file.

#ifndef FDO_GCC_SOURCE_FILES_H_
#define FDO_GCC_SOURCE_FILES_H_

#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "code/sampled_code.h"
#include "model/source_profile.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// The entries of the functions that may share a name with one that holds any of the sorted
// `addresses`. Without an entry of its own, GCC would give such a function the other's head count.
std::vector<ElfAddress> EntriesOfNamesakes(const SymbolMap& symbols,
                                           std::span<const ElfAddress> addresses);

class SourceFiles {
 public:
  // Must have seen all code before the other methods are called.
  void Learn(const SampledCode& code);

  // The name, with a suffix if it has namesakes in other files than `file`.
  std::string DistinctName(std::string_view name, std::string_view file) const;

  // For a profile with distinct names. Gives each top-level function its file, adds the namesakes
  // that never ran, and takes the suffixes off calls, where GCC would not match them.
  void Attach(SourceProfile& profile) const;

 private:
  struct Definitions {
    std::set<std::string, std::less<>> files;
    std::set<std::string, std::less<>> files_with_code;  // Of the copies that were not inlined.
    bool is_certain = true;

    bool has_namesakes() const {
      return is_certain && files.size() > 1 && !files_with_code.empty();
    }
  };

  static std::string Spell(std::string_view name, const Definitions& known, std::string_view file);

  // The names are views into the code's declarations.
  std::unordered_map<std::string_view, Definitions> by_name_;
};

}  // namespace fdo

#endif  // FDO_GCC_SOURCE_FILES_H_
