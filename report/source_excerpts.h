// The source lines around a function's counts.

#ifndef FDO_REPORT_SOURCE_EXCERPTS_H_
#define FDO_REPORT_SOURCE_EXCERPTS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "model/source_profile.h"
#include "rebase/build_match.h"

namespace fdo {

class SourceExcerpts {
 public:
  // A file is looked for under each of `directories`, by ever shorter ends of its path, and then
  // where the compiler saw it.
  explicit SourceExcerpts(std::vector<std::string> directories)
      : directories_(std::move(directories)) {}

  // The text by line number, for a position that is known. Empty if the file is not found.
  std::map<uint32_t, std::string_view> Of(const SourcePosition& position,
                                          const FunctionProfile& function);

  bool Found(const std::string& path) { return Load(path).mapped.has_value(); }

  // Of the files that were asked for and not found.
  void NoteMissing(Diagnostics& diagnostics) const;

  std::vector<std::string> FilesRead() const;

 private:
  struct File {
    std::optional<MappedFile> mapped;
    std::vector<std::string_view> lines;
  };

  std::string Find(const std::string& path) const;
  const File& Load(const std::string& path);

  std::vector<std::string> directories_;
  std::map<std::string, File> files_;
};

}  // namespace fdo

#endif  // FDO_REPORT_SOURCE_EXCERPTS_H_
