// Output that appears whole or not at all.

#ifndef FDO_BASE_OUTPUT_FILE_H_
#define FDO_BASE_OUTPUT_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"

namespace fdo {

// Writes beside `path` and renames on Commit, so that an earlier file survives any failure. "-"
// (standard output), other open descriptors, devices and pipes are written in place.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Append(std::string_view bytes);

  // Replaces bytes that were appended before. Fails on a pipe.
  void Overwrite(uint64_t offset, std::string_view bytes);

  // Frees the descriptor of a file that is complete, and has to wait for others before Commit.
  void Close();
  void Commit();

 private:
  [[noreturn]] void FailToWrite() const;

  std::string path_;
  std::string destination_;  // `path_` behind any symbolic link; empty when writing in place.
  std::string temporary_;    // The unfinished file's name, while it has one.
  FileDescriptor file_;
};

void WriteOutput(const std::string& path, std::string_view bytes);

bool IsWrittenInPlace(const std::string& path);

// The name that writing to `path` replaces. Unlike canonical(), this also follows a link to a file
// that does not exist yet.
std::string FollowLinks(const std::string& path);

// By any of its names. It holds even while another run replaces the file, or before there is one.
bool IsSameFile(const std::string& a, const std::string& b);

// Fails now, not after the work, if `path` cannot be written or would replace one of `inputs`. It
// must not replace an ELF file either, as the tools find debug files without being told of them.
void CheckOutput(const std::string& path, const std::vector<std::string>& inputs = {});

// The same for each of a run's outputs, of which none may be another. An empty name is no output.
void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace fdo

#endif  // FDO_BASE_OUTPUT_FILE_H_
