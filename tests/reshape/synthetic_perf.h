// Writes perf.data in the variants that real machines produce. It shares no code with the
// product's reader or writer, so that a mistake in one cannot hide a mistake in the other.

#ifndef FDO_TESTS_RESHAPE_SYNTHETIC_PERF_H_
#define FDO_TESTS_RESHAPE_SYNTHETIC_PERF_H_

#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "perf/recording.h"

namespace fdo {

struct SyntheticEvent {
  static constexpr uint64_t kHardwareIndex = 1 << 17;
  static constexpr uint64_t kBranchCounters = 1 << 19;

  std::string name = "cycles";
  uint32_t type = PERF_TYPE_HARDWARE;
  uint64_t config = 0;
  uint64_t fields = PERF_SAMPLE_BRANCH_STACK;  // Besides the id, address, task, time and period.
  uint64_t branch_filter = PERF_SAMPLE_BRANCH_ANY;
  bool frequency_mode = false;
};

struct SyntheticMapping {
  uint64_t start = 0;
  uint64_t length = 0;
  uint64_t offset = 0;
  std::string path;
  std::string build_id = {};  // In hexadecimal.
};

struct SyntheticSample {
  uint64_t ip = 0;
  std::vector<RawBranch> branches = {};
  uint64_t period = 1000;
  size_t event = 0;
  std::vector<uint64_t> call_chain = {};  // After the mark of the kernel's part.
};

class SyntheticPerf {
 public:
  // Set these before adding records.
  std::vector<SyntheticEvent> events = {{}};
  std::endian order = std::endian::little;
  bool long_has_32_bits = false;
  bool old_mappings = false;  // MMAP, not MMAP2.
  uint32_t attr_size = 128;
  size_t padding = 0;            // Unknown bytes at the end of each sample.
  uint32_t compressed_type = 0;  // 81 or 83.
  size_t streams = 1;            // More make a --threads directory.
  bool pipe = false;
  bool killed = false;

  // Each is stamped later than the one before. `records` may be reordered afterwards.
  void Map(uint32_t pid, const SyntheticMapping& mapping);
  void Exec(uint32_t pid);
  void Fork(uint32_t parent, uint32_t child);
  void Sample(uint32_t pid, const SyntheticSample& sample);
  std::vector<std::string> records;

  std::string Record(uint32_t type, uint16_t misc, const std::string& body) const;
  std::string Words(std::initializer_list<uint64_t> words) const;
  std::string HalfWords(std::initializer_list<uint32_t> halves) const;

  void Write(const std::string& path) const;

 private:
  void AddTagged(uint32_t type, uint16_t misc, uint32_t pid, const std::string& body);
  uint64_t BitFields(uint64_t value, std::initializer_list<std::pair<int, int>> fields) const;
  std::string BranchStack(const SyntheticSample& sample) const;
  std::string Attr(const SyntheticEvent& event) const;
  std::vector<std::pair<uint64_t, std::string>> Features() const;
  std::string Stream(size_t index) const;
  std::string SeekableFile(const std::string& data) const;

  uint64_t time_ = 1000;
  std::vector<SyntheticMapping> identified_;
};

}  // namespace fdo

#endif  // FDO_TESTS_RESHAPE_SYNTHETIC_PERF_H_
