#include "perf/census.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>

#include "base/count.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

// Every mapping that one process ever had, from its fork or exec to the next.
class MappingHistory {
 public:
  MappingHistory(uint64_t birth, const MappingHistory* parent) : birth_(birth), parent_(parent) {}

  uint64_t birth() const { return birth_; }

  void Add(const ProcessChange& mapping) {
    const auto end = SplitAt(SaturatingAdd(mapping.start, mapping.length));
    for (auto piece = SplitAt(mapping.start); piece != end; ++piece) {
      piece->second = &layers_.emplace_back(&mapping, piece->second);
    }
  }

  const ProcessChange* Find(RuntimeAddress address, uint64_t time) const {
    for (const MappingHistory* history = this; history != nullptr; history = history->parent_) {
      const Layer* layer = std::prev(history->pieces_.upper_bound(address))->second;
      while (layer != nullptr && layer->mapping->time > time) layer = layer->below;
      if (layer != nullptr) return layer->mapping;
      time = history->birth_;
    }
    return nullptr;
  }

 private:
  struct Layer {
    Layer(const ProcessChange* newest, const Layer* older) : mapping(newest), below(older) {}
    const ProcessChange* mapping;
    const Layer* below;
  };
  using Pieces = std::map<RuntimeAddress, const Layer*>;  // Each runs to the next one's start.

  Pieces::iterator SplitAt(RuntimeAddress address) {
    return pieces_.try_emplace(address, std::prev(pieces_.upper_bound(address))->second).first;
  }

  uint64_t birth_;
  const MappingHistory* parent_;
  Pieces pieces_ = {{0, nullptr}};
  std::deque<Layer> layers_;
};

class AllMappings {
 public:
  explicit AllMappings(const RecordingIndex& index) : timed_(index.timed) {
    for (const ProcessChange& change : index.changes) {
      if (change.kind == ProcessChange::Kind::kMap) {
        Latest(change.pid).Add(change);
        if (change.pid != kKernelPid && first_pid_ == kUnknownPid) first_pid_ = change.pid;
      } else {
        const bool forked = change.kind == ProcessChange::Kind::kFork;
        Begin(change.pid, change.time, forked ? &Latest(change.parent_pid) : nullptr);
      }
    }
  }

  const ProcessChange* Find(const RawSample& sample) const {
    if (sample.in_guest) return nullptr;
    for (const uint32_t pid : {sample.pid == kUnknownPid ? first_pid_ : sample.pid, kKernelPid}) {
      const auto found = lives_.find(pid);
      if (found == lives_.end()) continue;
      const auto after =
          std::ranges::upper_bound(found->second, sample.time, {}, &MappingHistory::birth);
      const MappingHistory& history = *(after == found->second.begin() ? *after : after[-1]);
      const ProcessChange* mapping = history.Find(sample.ip, sample.time);
      if (mapping == nullptr && !timed_) mapping = history.Find(sample.ip, ~uint64_t{0});
      if (mapping != nullptr) return mapping;
    }
    return nullptr;
  }

 private:
  MappingHistory& Begin(uint32_t pid, uint64_t time, const MappingHistory* parent) {
    return *lives_[pid].emplace_back(&histories_.emplace_back(time, parent));
  }
  MappingHistory& Latest(uint32_t pid) {
    return lives_[pid].empty() ? Begin(pid, 0, nullptr) : *lives_[pid].back();
  }

  bool timed_;
  uint32_t first_pid_ = kUnknownPid;
  std::deque<MappingHistory> histories_;
  std::unordered_map<uint32_t, std::vector<MappingHistory*>> lives_;  // A pid may be reused.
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
    const ProcessChange* mapping = mappings.Find(sample);
    samples[mapping != nullptr ? mapping->object : index.objects.size()] += sample.repeats;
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
