// Which process an SPE record belongs to, and at what time. The hardware knows neither.
//
// The process comes from the first of these that the recording has: a context packet, a buffer that
// belongs to one thread, the CPU's context switches, or the address if all processes agree on it.

#ifndef FDO_PERF_SPE_PROCESSES_H_
#define FDO_PERF_SPE_PROCESSES_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "perf/perf_records.h"
#include "perf/spe_packets.h"

namespace fdo {

class SpeProcesses {
 public:
  static constexpr uint32_t kNone = ~uint32_t{0};

  // What perf says of the buffer that a record came from.
  struct Buffer {
    uint32_t cpu = kNone;
    uint32_t thread = kNone;
  };

  struct Place {
    enum class By : uint8_t { kThread, kAddress, kUnknownThread, kNothing };

    uint32_t pid = kKernelPid;
    uint64_t time = 0;  // If unknown, one at which the process had the address mapped.
    By by = By::kThread;
  };

  // Remembers its last answers, so each worker has its own.
  class Finder {
   public:
    Finder(const SpeProcesses& processes, Buffer buffer) : processes_(processes), buffer_(buffer) {}

    Place Find(const SpeRecord& record);

   private:
    // An answer for one key, which holds from `first` to `last`.
    template <class Answer>
    struct Cached {
      uint32_t key = 0;
      uint64_t first = 1;
      uint64_t last = 0;
      Answer answer = {};

      bool Holds(uint32_t wanted, uint64_t at) const {
        return key == wanted && at >= first && at <= last;
      }
    };

    template <class Answer, class Table>
    static void LookUp(const Table& steps, uint32_t key, uint64_t at, Cached<Answer>& cached);

    const SpeProcesses& processes_;
    Buffer buffer_;
    Cached<std::optional<uint32_t>> of_thread_;
    Cached<std::optional<uint32_t>> of_cpu_;
    Cached<std::optional<Place>> of_address_;
  };

  SpeProcesses(const RecordingIndex& index, const RecordParser& parser)
      : index_(index), parser_(parser) {}

  // Takes every record of the recording, and then Finish.
  void Add(const Record& record);
  void Finish();

 private:
  // A value that holds from a time or an address until the next step.
  template <class Value>
  using Steps = std::unordered_map<uint32_t, std::vector<std::pair<uint64_t, Value>>>;

  // Turns the counter's ticks into perf's nanoseconds.
  struct Clock {
    uint64_t shift = 0;
    uint64_t multiplier = 0;
    uint64_t zero = 0;
    uint64_t base = 0;
    uint64_t mask = ~uint64_t{0};

    uint64_t TimeOf(uint64_t ticks) const;
  };

  void AddSwitch(const Record& record);
  void ReadClock(ByteCursor cursor);
  const Steps<std::optional<Place>>& owners() const;

  const RecordingIndex& index_;
  const RecordParser& parser_;
  std::optional<Clock> clock_;
  std::optional<uint32_t> only_pid_;
  Steps<uint32_t> pids_by_thread_;
  Steps<uint32_t> pids_by_cpu_;
  mutable std::once_flag owners_found_;
  mutable Steps<std::optional<Place>> owners_;  // By address, for each pid and for kUnknownPid.
};

}  // namespace fdo

#endif  // FDO_PERF_SPE_PROCESSES_H_
