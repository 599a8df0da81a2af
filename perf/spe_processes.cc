#include "perf/spe_processes.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/count.h"
#include "perf/object_names.h"

namespace fdo {
namespace {

using Place = SpeProcesses::Place;

constexpr uint32_t kTimeConversion = 79;
constexpr uint64_t kEndOfTime = ~uint64_t{0} - 1;

void AddStep(std::vector<std::pair<uint64_t, uint32_t>>& steps, uint64_t time, uint32_t pid) {
  if (steps.empty() || steps.back().second != pid || steps.back().first > time) {
    steps.emplace_back(time, pid);
  }
}

struct LivedMapping {
  const ProcessChange* mapping;
  uint64_t until;  // The last moment before its process was replaced.
};

// For each stretch of addresses: a process that had it mapped, if all that did saw the same code.
std::vector<std::pair<uint64_t, std::optional<Place>>> FindOwners(
    const std::vector<LivedMapping>& mappings) {
  std::vector<std::pair<RuntimeAddress, const LivedMapping*>> edges;
  for (const LivedMapping& lived : mappings) {
    edges.emplace_back(lived.mapping->start, &lived);
    edges.emplace_back(SaturatingAdd(lived.mapping->start, lived.mapping->length), &lived);
  }
  std::ranges::sort(edges);
  // By file and load bias.
  std::map<std::pair<uint32_t, uint64_t>, std::set<const LivedMapping*>> open;
  std::vector<std::pair<uint64_t, std::optional<Place>>> owners = {{0, std::nullopt}};
  for (const auto& [address, lived] : edges) {
    const std::pair code(lived->mapping->object, lived->mapping->start - lived->mapping->offset);
    if (open[code].erase(lived) == 0) open[code].insert(lived);
    if (open[code].empty()) open.erase(code);
    if (owners.back().first != address) owners.emplace_back(address, std::nullopt);
    std::optional<Place>& owner = owners.back().second;
    owner.reset();
    if (open.size() > 1) owner = {.by = Place::By::kNothing};
    if (open.size() == 1) {
      const LivedMapping& one = **open.begin()->second.begin();
      owner = {one.mapping->pid, one.until, Place::By::kAddress};
    }
  }
  return owners;
}

}  // namespace

uint64_t SpeProcesses::Clock::TimeOf(uint64_t ticks) const {
  ticks = base + ((ticks - base) & mask);
  const uint64_t whole = ticks >> shift;
  return zero + whole * multiplier + ((ticks - (whole << shift)) * multiplier >> shift);
}

void SpeProcesses::ReadClock(ByteCursor cursor) {
  Clock clock{cursor.U64(), cursor.U64(), cursor.U64()};
  if (cursor.remaining() >= 18) {
    const uint64_t base = cursor.U64();
    const uint64_t mask = cursor.U64();
    cursor.Skip(1);
    const bool counter_is_short = cursor.U8() != 0;
    if (counter_is_short) std::tie(clock.base, clock.mask) = std::pair(base, mask);
  }
  if (index_.timed && clock.shift < 64 && clock.multiplier != 0) clock_ = clock;
}

void SpeProcesses::AddSwitch(const Record& record) {
  const RecordOrigin origin = parser_.OriginOf(record);
  if (!origin.cpu || origin.pid == kUnknownPid || !index_.timed) return;
  uint32_t pid = origin.pid;
  if (record.type != PERF_RECORD_ITRACE_START && (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
    // Where perf follows tasks and not CPUs, nothing is sampled until one of them is back.
    if (record.type == PERF_RECORD_SWITCH) return;
    pid = ByteCursor(record.body, index_.path, parser_.order()).U32();
  }
  AddStep(pids_by_cpu_[*origin.cpu], parser_.TimeOf(record), pid);
}

void SpeProcesses::Add(const Record& record) {
  ByteCursor cursor(record.body, index_.path, parser_.order());
  switch (record.type) {
    case kTimeConversion:
      return ReadClock(cursor);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      return AddSwitch(record);
    case PERF_RECORD_ITRACE_START:
      AddSwitch(record);
      [[fallthrough]];
    case Record::kMmap:
    case Record::kMmap2:
    case Record::kComm:
    case Record::kFork: {
      const uint32_t pid = cursor.U32();
      if (record.type == Record::kFork) cursor.Skip(4);
      const uint32_t thread = cursor.U32();
      const uint64_t time = index_.timed ? parser_.TimeOf(record) : 0;
      if (pid != kKernelPid) AddStep(pids_by_thread_[thread], time, pid);
      return;
    }
    default:
      return;
  }
}

void SpeProcesses::Finish() {
  std::set<uint32_t> pids;
  for (const ProcessChange& change : index_.changes) {
    if (change.pid != kKernelPid) pids.insert(change.pid);
  }
  if (pids.size() == 1) only_pid_ = *pids.begin();
  for (const uint32_t pid : pids) pids_by_thread_.try_emplace(pid, 1, std::pair(0, pid));
  for (auto* all : {&pids_by_thread_, &pids_by_cpu_}) {
    for (auto& [key, steps] : *all) {
      std::ranges::stable_sort(steps, {}, &std::pair<uint64_t, uint32_t>::first);
    }
  }
  // A thread was there before the first record that names it.
  for (auto& [thread, steps] : pids_by_thread_) steps.front().first = 0;
}

// Anonymous memory is left out: over a file it is that file's code, moved to huge pages.
const SpeProcesses::Steps<std::optional<Place>>& SpeProcesses::owners() const {
  std::call_once(owners_found_, [&] {
    std::unordered_map<uint32_t, uint64_t> replaced_at;
    std::unordered_map<uint32_t, std::vector<LivedMapping>> mappings;
    for (size_t i = index_.changes.size(); i-- > 0;) {
      const ProcessChange& change = index_.changes[i];
      uint64_t& until = replaced_at.try_emplace(change.pid, kEndOfTime).first->second;
      if (change.kind != ProcessChange::Kind::kMap) {
        until = std::max<uint64_t>(change.time, 1) - 1;
        continue;
      }
      const std::string& path = index_.objects[change.object].path;
      if (change.pid == kKernelPid || IsAnonymous(path) || NamesHugePages(path)) continue;
      for (const uint32_t pid : {change.pid, kUnknownPid})
        mappings[pid].push_back({&change, until});
    }
    for (const auto& [pid, lived] : mappings) owners_[pid] = FindOwners(lived);
  });
  return owners_;
}

template <class Answer, class Table>
void SpeProcesses::Finder::LookUp(const Table& steps, uint32_t key, uint64_t at,
                                  Cached<Answer>& cached) {
  if (cached.Holds(key, at)) [[likely]]
    return;
  cached = {key, 0, ~uint64_t{0}};
  const auto found = steps.find(key);
  if (found == steps.end()) return;
  const auto next =
      std::ranges::upper_bound(found->second, at, {}, [](const auto& step) { return step.first; });
  if (next != found->second.end()) cached.last = next->first - 1;
  if (next != found->second.begin()) std::tie(cached.first, cached.answer) = next[-1];
}

Place SpeProcesses::Finder::Find(const SpeRecord& record) {
  const bool timed = processes_.clock_ && record.ticks != 0;
  const uint64_t time =
      timed ? std::min(processes_.clock_->TimeOf(record.ticks), kEndOfTime) : kEndOfTime;
  // A CPU's buffer also names a thread, but only the first of those that it serves.
  const uint32_t thread = record.thread.value_or(buffer_.cpu == kNone ? buffer_.thread : kNone);
  std::optional<uint32_t> pid = processes_.only_pid_;
  if (thread != kNone) {
    LookUp(processes_.pids_by_thread_, thread, time, of_thread_);
    pid = of_thread_.answer;
  } else if (timed) {
    LookUp(processes_.pids_by_cpu_, buffer_.cpu, time, of_cpu_);
    if (of_cpu_.answer) pid = of_cpu_.answer;
  }
  const uint32_t key = pid.value_or(kUnknownPid);
  if ((pid && timed) || IsKernelAddress(record.address)) return {key, time};
  if (!pid && thread != kNone) return {.by = Place::By::kUnknownThread};

  if (!of_address_.Holds(key, record.address)) {
    LookUp(processes_.owners(), key, record.address, of_address_);
  }
  if (!of_address_.answer) return {key, time};
  Place place = *of_address_.answer;
  if (pid && place.by == Place::By::kAddress) place.by = Place::By::kThread;
  return place;
}

}  // namespace fdo
