// The Arm SPE trace in a perf.data file, as a recording of its own.
//
// Its samples look like those that recent perf decodes from SPE: the operation's address and a
// stack of up to two entries, first the operation itself if it is a branch, and then a branch from
// address 0 to the previous target, if the core gives that.

#ifndef FDO_PERF_SPE_RECORDING_H_
#define FDO_PERF_SPE_RECORDING_H_

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "perf/spe_processes.h"

namespace fdo {

struct SpeTally {
  uint64_t records = 0;   // The whole ones, which the next figures are parts of.
  uint64_t branches = 0;  // Of those that were visited, like the next.
  uint64_t previous_targets = 0;
  uint64_t not_retired = 0;
  uint64_t of_unknown_threads = 0;
  uint64_t unplaced = 0;
  uint64_t placed_by_address = 0;
  uint64_t cut_records = 0;
  uint64_t unknown_packets = 0;
  // Of the buffers that the kernel handed to perf.
  uint64_t buffers = 0;
  uint64_t truncated_buffers = 0;
  uint64_t buffers_with_collisions = 0;

  void Add(const SpeTally& other);
};

class SpeRecording : public Recording {
 public:
  // The arguments must outlive it.
  SpeRecording(const RecordingIndex& index, const RecordParser& parser, const MappedFile& file,
               int jobs, Diagnostics& diagnostics);

  // Takes the file's records, compressed or not, and then Finish.
  void AddRecords(std::string_view records);
  void Finish();

  // The index does not count its samples, since that takes a pass over them.
  uint32_t event() const { return event_; }

  // Visits the operations that retired and can be placed.
  SpeTally Decode(const Visitor& visit) const;
  void ForEachSample(const Visitor& visit) const override { Decode(visit); }

 private:
  struct Chunk {
    std::string_view bytes;
    uint32_t queue;
    uint64_t offset;  // In all that the queue has held.
    SpeProcesses::Buffer buffer;
  };
  // The parts of a chunk that cannot be decoded without its neighbours.
  struct Ends {
    std::string_view head;
    std::string_view tail;
  };
  class Sink;

  void AddRecord(const Record& record, std::string_view payload);
  SpeTally DecodeEnds(const std::vector<Ends>& ends, const Visitor& visit) const;

  const RecordParser& parser_;
  const MappedFile& file_;
  int jobs_;
  Diagnostics& diagnostics_;
  SpeProcesses processes_;
  std::vector<Chunk> chunks_;
  uint32_t event_ = 0;
  SpeTally buffers_;
};

}  // namespace fdo

#endif  // FDO_PERF_SPE_RECORDING_H_
