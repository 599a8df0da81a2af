// Where the binaries' code was in each process at each moment.
//
// Only the named binaries are tracked, so a process that maps a thousand other files still has a
// window or two, and one that never runs ours has none.

#ifndef FDO_PERF_ADDRESS_SPACES_H_
#define FDO_PERF_ADDRESS_SPACES_H_

#include <span>
#include <unordered_map>
#include <vector>

#include "perf/address_maps.h"
#include "perf/binary_match.h"
#include "perf/recording.h"
#include "samples/code_space.h"

namespace fdo {

// A window is a stretch of run-time addresses that holds code of the binaries. Its value, added to
// such an address, gives the CodeOffset.
using Windows = AddressMaps::Version;

class AddressSpaces {
 public:
  // A process's windows, which hold from time `from` until just before `until`.
  struct Period {
    Windows windows = AddressMaps::kEmpty;
    uint64_t from = 0;
    uint64_t until = 0;

    bool Holds(uint64_t time) const { return time >= from && time < until; }
  };

  // In text, a sample that names no process may be from any of `pids`, or if that is empty from
  // any.
  AddressSpaces(const RecordingIndex& index, const BinaryMatches& matches, const CodeSpace& code,
                std::span<const uint32_t> pids = {});

  // Whether text had no mapping of the one binary, which was then taken to run where it was linked.
  bool assumes_link_addresses() const { return assumes_link_addresses_; }

  // The kernel's windows are under kKernelPid, and apply to every process.
  Period Find(uint32_t pid, uint64_t time) const;

  const AddressMaps& maps() const { return maps_; }

  // Spaces that came to the same windows by different changes may compare unequal.
  friend bool operator==(const AddressSpaces& a, const AddressSpaces& b) {
    return a.epochs_ == b.epochs_ && a.maps_ == b.maps_;
  }

 private:
  class Replay;
  struct Epoch {
    uint64_t from;
    Windows windows;

    friend bool operator==(Epoch, Epoch) = default;
  };

  void AssumeLinkAddresses(const CodeSpace& code);

  bool assumes_link_addresses_ = false;
  AddressMaps maps_;
  std::unordered_map<uint32_t, std::vector<Epoch>> epochs_;
};

}  // namespace fdo

#endif  // FDO_PERF_ADDRESS_SPACES_H_
