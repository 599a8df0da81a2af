// What a command gives with the plain build: its standard output, and the files that it writes.

#ifndef FDO_OPTIMIZE_RESULTS_H_
#define FDO_OPTIMIZE_RESULTS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "optimize/report.h"

namespace fdo {

class Results {
 public:
  // By path, the hash of each file, or nothing if the run did not write it.
  using Hashes = std::map<std::string, std::optional<uint64_t>>;

  // The command's standard output goes to `output`.
  Results(std::string command, std::string output)
      : command_(std::move(command)), output_(std::move(output)) {}

  // What `run` gives. The first one, which must be of the plain build, shows which files to watch:
  // those that it writes below the current directory, or at a path that the command names.
  Hashes Watch(const std::function<void()>& run);

  // Takes a run of the plain build. What differs between those is no longer compared.
  void Learn(const Hashes& plain);

  // The name of something that differs from the plain build's, or empty.
  std::string FindDifference(const Hashes& hashes) const;

  // By the plain build's last run, as the first may have filled a cache.
  bool writes_files() const { return writes_files_; }

  ComparedResults Describe() const;

 private:
  std::string NameOf(const std::string& path) const;

  std::string command_;
  std::string output_;
  std::optional<std::vector<std::string>> written_;
  bool writes_files_ = false;
  Hashes expected_;
  std::set<std::string> varying_;
};

}  // namespace fdo

#endif  // FDO_OPTIMIZE_RESULTS_H_
