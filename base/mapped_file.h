// An input file, mapped read-only.

#ifndef FDO_BASE_MAPPED_FILE_H_
#define FDO_BASE_MAPPED_FILE_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fdo {

class MappedFile {
 public:
  // "-" is standard input. A pipe is first copied to an unnamed file in $TMPDIR, so that every
  // reader has random access and none holds a long stream in memory.
  explicit MappedFile(const std::string& path);
  MappedFile(MappedFile&& other) noexcept
      : path_(std::move(other.path_)), bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&&) = delete;
  ~MappedFile();

  // The name to use in messages.
  const std::string& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }

  // Takes the pages that `part` of the file touches out of our memory. They stay readable.
  void Release(std::string_view part) const;

 private:
  std::string path_;
  std::string_view bytes_;
};

bool IsDirectory(const std::string& path);
bool IsRegularFile(const std::string& path);

// The paths of a directory's entries, sorted, without hidden ones.
std::vector<std::string> ListDirectory(const std::string& path);

}  // namespace fdo

#endif  // FDO_BASE_MAPPED_FILE_H_
