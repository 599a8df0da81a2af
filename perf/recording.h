// A recording, whatever its file format.
//
// perf drains one buffer per CPU, so a sample may precede the mapping that explains it by any
// distance. Opening a recording therefore indexes everything but the samples first. With that
// history complete, the samples can be visited in any order, on every core.

#ifndef FDO_PERF_RECORDING_H_
#define FDO_PERF_RECORDING_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "base/byte_cursor.h"
#include "model/values.h"

namespace fdo {

// The owner of the kernel's and its modules' mappings.
inline constexpr uint32_t kKernelPid = ~uint32_t{0};

// For samples and mappings that do not say which process they belong to.
inline constexpr uint32_t kUnknownPid = kKernelPid - 1;

// One thing that was sampled, such as cycles.
struct RecordedEvent {
  std::string name;
  uint32_t type = 0;  // As in perf_event_attr.
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  uint64_t period = 0;          // Zero unless it was fixed.
  bool frequency_mode = false;  // The period then differs from sample to sample.
  bool excludes_user = false;
  bool excludes_kernel = false;
  bool has_call_chains = false;
  bool defers_call_chains = false;  // Their user parts come in records of their own.
  bool has_branch_stacks = false;
  bool branches_are_filtered = false;  // The stacks leave branches out, so they give no ranges.
  uint64_t samples = 0;

  // record_branches cuts many stacks from each burst, the run of branches after one random moment.
  // It puts their number in the event's config2, and this mark, "fdoburst", in config1.
  static constexpr uint64_t kBurstsMark = 0x74737275626f6466;
  std::optional<uint64_t> bursts = {};
  // If it could measure the program's speed, that is in the place of wakeup_events.
  uint32_t branches_per_millisecond = 0;
};

// A file, or anonymous memory, that some process had mapped as code.
struct MappedObject {
  std::string path;
  std::vector<std::string> build_ids = {};  // Several if the file was replaced while recording.
  bool in_kernel = false;
  bool huge_pages = false;
  uint64_t inode = 0;
  uint64_t inode_generation = 0;

  friend auto operator<=>(const MappedObject&, const MappedObject&) = default;
};

// A change to a process's address space.
struct ProcessChange {
  enum class Kind : uint8_t { kMap, kFork, kExec };

  Kind kind = Kind::kMap;
  uint64_t time = 0;
  uint32_t pid = 0;
  uint32_t parent_pid = 0;  // kFork
  uint32_t object = 0;      // kMap: an index into RecordingIndex::objects.
  RuntimeAddress start = 0;
  uint64_t length = 0;
  FileOffset offset = 0;
};

enum class TraceKind : uint8_t { kNone, kIntelPt, kCoreSight, kArmSpe, kOther };

struct RecordingIndex {
  std::string path;
  std::string architecture;  // As uname gives it; empty if unknown.
  std::vector<RecordedEvent> events;
  std::vector<MappedObject> objects;
  std::deque<ProcessChange> changes;  // In order of time.
  // Without timestamps, positions in the file stand in for times, and are only roughly in order.
  bool timed = true;
  // perf script text may leave out the mappings, and the process of each sample.
  bool is_text = false;
  std::string call_chain_defect;  // Why the call chains cannot be used, and the cure; or empty.
  uint64_t samples = 0;           // Of all events, and of none that we know.
  uint64_t lost_samples = 0;
  uint64_t lost_records = 0;
  TraceKind undecoded_trace = TraceKind::kNone;
  std::vector<std::string> defects;  // What is wrong with the file without making it unusable.
  uint64_t fingerprint = 0;          // Tells this recording from others, under any name.

  // The index of `object` in `objects`, where it is added if new.
  uint32_t Intern(MappedObject object);

 private:
  struct Hash {
    size_t operator()(const MappedObject& object) const {
      const std::hash<std::string> hash;
      return hash(object.path) + object.inode + (object.inode_generation << 32) +
             (object.build_ids.empty() ? 0 : hash(object.build_ids[0]));
    }
  };
  std::unordered_map<MappedObject, uint32_t, Hash> object_indices_;
};

// A branch stack entry as a little-endian kernel writes it.
struct RawBranch {
  static constexpr size_t kSize = 24;
  static constexpr uint64_t kMispredicted = 1;
  static constexpr unsigned kSpeculationShift = 24;
  static constexpr uint64_t kWrongPath = 1;
  static constexpr uint64_t kNotTaken = uint64_t{1} << 33;  // Only Arm SPE samples such branches.

  RuntimeAddress from;
  RuntimeAddress to;
  uint64_t flags;

  bool mispredicted() const { return (flags & kMispredicted) != 0; }
  bool wrong_path() const { return (flags >> kSpeculationShift & 3) == kWrongPath; }

  void AppendTo(std::string& out) const {
    for (const uint64_t word : {from, to, flags}) AppendInteger(out, word);
  }
};

// record_branches puts these in a sample's raw data, after the mark.
struct RawValue {
  static constexpr std::string_view kMark = "FDOV";
  static constexpr size_t kSize = 16;

  RuntimeAddress address;
  uint32_t value;
  ValueKind kind;
  uint16_t count = 1;

  void AppendTo(std::string& out) const {
    AppendInteger(out, address);
    AppendInteger(out, value);
    for (const uint16_t half : {static_cast<uint16_t>(kind), count}) AppendInteger(out, half);
  }

  friend auto operator<=>(const RawValue&, const RawValue&) = default;
};

// One sample, in run-time addresses. The views last until the visitor returns.
struct RawSample {
  uint32_t event = 0;  // An index into RecordingIndex::events.
  uint32_t pid = kUnknownPid;
  uint64_t time = 0;
  RuntimeAddress ip = 0;
  uint64_t period = 1;
  uint64_t repeats = 1;
  bool in_guest = false;        // Its addresses belong to a virtual machine.
  std::string_view call_chain;  // Little-endian words, leaf first, with perf's context markers.
  std::string_view branches;    // Newest first.
  std::string_view values = {};

  size_t frame_count() const { return call_chain.size() / 8; }
  RuntimeAddress frame(size_t i) const { return Load<uint64_t>(call_chain.data() + 8 * i); }

  size_t branch_count() const { return branches.size() / RawBranch::kSize; }
  RawBranch branch(size_t i) const {
    const char* entry = branches.data() + RawBranch::kSize * i;
    return {Load<uint64_t>(entry), Load<uint64_t>(entry + 8), Load<uint64_t>(entry + 16)};
  }

  size_t value_count() const { return values.size() / RawValue::kSize; }
  RawValue value(size_t i) const {
    const char* entry = values.data() + RawValue::kSize * i;
    return {Load<uint64_t>(entry), Load<uint32_t>(entry + 8), static_cast<ValueKind>(entry[12]),
            Load<uint16_t>(entry + 14)};
  }
};

class SpeRecording;

class Recording {
 public:
  using Visitor = std::function<void(const RawSample& sample, int worker)>;

  virtual ~Recording() = default;

  const RecordingIndex& index() const { return index_; }

  // The Arm SPE trace that it holds beside its samples, or null.
  virtual const SpeRecording* spe_trace() const { return nullptr; }

  // Visits each readable sample once. `worker` is below the `jobs` that the recording was opened
  // with, and no two running calls share it.
  virtual void ForEachSample(const Visitor& visit) const = 0;

  // Whether the visitor of a SamplePreview got exactly what ForEachSample would give.
  bool was_previewed() const { return was_previewed_; }

 protected:
  RecordingIndex index_;
  bool was_previewed_ = false;
};

// Most recordings map their program at the start and never again, so the pass that indexes them can
// count them too. This gets the index of the beginning, and may return a visitor for the samples.
using SamplePreview = std::function<Recording::Visitor(const RecordingIndex& beginning)>;

// A hash of the size and both ends of a file, which hold timestamps.
uint64_t FingerprintOf(std::string_view bytes);

}  // namespace fdo

#endif  // FDO_PERF_RECORDING_H_
