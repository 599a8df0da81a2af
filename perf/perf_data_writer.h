// Writes a seekable perf.data of one event, as `perf record` would.
//
// Each record is stamped later than the one before, so the order of the calls is the order of time.

#ifndef FDO_PERF_PERF_DATA_WRITER_H_
#define FDO_PERF_PERF_DATA_WRITER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/output_file.h"
#include "perf/recording.h"

namespace fdo {

class PerfDataWriter {
 public:
  struct Options {
    bool branch_stacks = true;
    bool call_chains = false;
    bool values = false;
    std::string architecture = "x86_64";
    std::vector<std::string> command_line = {};
  };

  // Code that a process maps. The kernel's belongs to kKernelPid.
  struct Mapping {
    RuntimeAddress start = 0;
    uint64_t length = 0;
    FileOffset offset = 0;
    std::string path;
    std::string build_id = {};  // In hexadecimal; may be empty.

    friend bool operator==(const Mapping&, const Mapping&) = default;
  };

  // It must fit a record of 64 KB, which holds some 2,700 branches or 4,000 values.
  struct Sample {
    uint32_t pid = 0;
    uint32_t tid = 0;  // Zero stands for `pid`.
    RuntimeAddress ip = 0;
    std::vector<RawBranch> branches = {};         // Newest first.
    std::vector<RuntimeAddress> call_chain = {};  // `ip`, then the return addresses.
    std::span<const RawValue> values = {};
  };

  PerfDataWriter(const std::string& path, Options options);

  void AddMapping(uint32_t pid, const Mapping& mapping);
  void AddExec(uint32_t pid, std::string_view name);
  void AddSample(const Sample& sample);

  // The records that follow are stamped no earlier than this.
  void AdvanceTime(uint64_t nanoseconds) { time_ = std::max(time_, nanoseconds); }

  // Of a recording whose stacks were drawn from bursts; see RecordedEvent.
  struct Sampling {
    uint64_t bursts;
    uint64_t period;  // The nanoseconds of CPU time that each stack stands for.
    uint32_t branches_per_millisecond;
  };

  // The file appears only now.
  void Finish(std::optional<Sampling> sampling = {});

 private:
  void AddRecord(uint32_t type, uint16_t misc, std::string_view body);
  void AddTaggedRecord(uint32_t type, uint16_t misc, std::string body, uint32_t pid, uint32_t tid);
  std::string Header(uint64_t features) const;
  std::map<int, std::string> Features() const;

  Options options_;
  OutputFile file_;
  uint64_t data_size_ = 0;
  uint64_t time_ = 0;
  std::optional<Sampling> sampling_;
  std::string buffer_;  // Starts as a Header, which reads the members above.
  std::map<std::pair<std::string, std::string>, bool> is_kernel_by_path_and_id_;
};

}  // namespace fdo

#endif  // FDO_PERF_PERF_DATA_WRITER_H_
