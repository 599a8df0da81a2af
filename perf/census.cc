#include "perf/census.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/count.h"
#include "perf/address_maps.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

// Which object each process had at each address and moment.
class AllMappings {
 public:
  explicit AllMappings(const RecordingIndex& index) : timed_(index.timed) {
    for (const ProcessChange& change : index.changes) {
      AddressMaps::Version map = AddressMaps::kEmpty;
      if (change.kind == ProcessChange::Kind::kFork) map = Latest(change.parent_pid);
      if (change.kind == ProcessChange::Kind::kMap) {
        const AddressRange range{change.start, SaturatingAdd(change.start, change.length)};
        map = maps_.Assign(Latest(change.pid), range, change.object);
        maps_.Seal();
        if (change.pid != kKernelPid && first_pid_ == kUnknownPid) first_pid_ = change.pid;
      }
      std::vector<Life>& lives = lives_[change.pid];
      if (change.kind != ProcessChange::Kind::kMap || lives.empty()) lives.push_back({change.time});
      lives.back().epochs.push_back({change.time, map});
    }
  }

  std::optional<uint32_t> ObjectOf(const RawSample& sample) const {
    if (sample.in_guest) return std::nullopt;
    for (const uint32_t pid : {sample.pid == kUnknownPid ? first_pid_ : sample.pid, kKernelPid}) {
      const auto found = lives_.find(pid);
      if (found == lives_.end()) continue;
      const auto later = std::ranges::upper_bound(found->second, sample.time, {}, &Life::birth);
      const auto& epochs = (later == found->second.begin() ? *later : later[-1]).epochs;
      const auto next = std::ranges::upper_bound(epochs, sample.time, {}, &Epoch::from);
      const auto* piece = next == epochs.begin() ? nullptr : maps_.Find(next[-1].map, sample.ip);
      if (piece == nullptr && !timed_) piece = maps_.Find(epochs.back().map, sample.ip);
      if (piece != nullptr) return piece->value;
    }
    return std::nullopt;
  }

 private:
  struct Epoch {
    uint64_t from;
    AddressMaps::Version map;
  };
  // From a fork or exec to the next. A pid may be reused.
  struct Life {
    uint64_t birth;
    std::vector<Epoch> epochs = {};
  };

  AddressMaps::Version Latest(uint32_t pid) const {
    const auto found = lives_.find(pid);
    return found == lives_.end() ? AddressMaps::kEmpty : found->second.back().epochs.back().map;
  }

  bool timed_;
  uint32_t first_pid_ = kUnknownPid;
  AddressMaps maps_;
  std::unordered_map<uint32_t, std::vector<Life>> lives_;
};

// `samples` is by object, with one more element for samples in none.
std::vector<SampledFile> ListFiles(const RecordingIndex& index,
                                   const std::vector<uint64_t>& samples) {
  std::map<std::pair<std::string, std::string>, uint64_t> by_file;
  for (size_t i = 0; i < index.objects.size(); ++i) {
    const MappedObject& object = index.objects[i];
    const std::string path(IsKernelImage(object.path) ? kKernelImagePrefix : object.path);
    if (samples[i] > 0) by_file[{path, Join(object.build_ids, ",")}] += samples[i];
  }
  if (samples.back() > 0) by_file[{"[unknown]", ""}] += samples.back();
  std::vector<SampledFile> files;
  files.reserve(by_file.size());
  for (const auto& [file, count] : by_file) files.push_back({file.first, file.second, count});
  std::ranges::stable_sort(files, std::greater(), &SampledFile::samples);
  return files;
}

}  // namespace

Census TakeCensus(const Recording& recording, int jobs) {
  const RecordingIndex& index = recording.index();
  const AllMappings mappings(index);
  struct alignas(64) Worker {
    Census census;
    std::vector<uint64_t> samples;
  };
  std::vector<Worker> workers(jobs, {{}, std::vector<uint64_t>(index.objects.size() + 1)});
  recording.ForEachSample([&](const RawSample& sample, int worker) {
    auto& [census, samples] = workers[worker];
    census.readable_samples += sample.repeats;
    census.samples_with_branches += sample.branches.empty() ? 0 : sample.repeats;
    census.branch_entries += sample.repeats * sample.branch_count();
    census.deepest_stack = std::max<uint64_t>(census.deepest_stack, sample.branch_count());
    samples[mappings.ObjectOf(sample).value_or(index.objects.size())] += sample.repeats;
  });

  Census total;
  std::vector<uint64_t> samples(index.objects.size() + 1);
  for (const Worker& worker : workers) {
    total.readable_samples += worker.census.readable_samples;
    total.samples_with_branches += worker.census.samples_with_branches;
    total.branch_entries += worker.census.branch_entries;
    total.deepest_stack = std::max(total.deepest_stack, worker.census.deepest_stack);
    std::ranges::transform(samples, worker.samples, samples.begin(), std::plus());
  }
  total.files = ListFiles(index, samples);
  return total;
}

}  // namespace fdo
