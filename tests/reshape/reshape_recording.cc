// Writes a recording of one process again, as another machine or another way of recording would
// have. Usage: reshape_recording IN OUT SHAPE...

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>

#include "base/error.h"
#include "perf/open_recording.h"
#include "tests/reshape/synthetic_perf.h"

namespace fdo {
namespace {

constexpr uint32_t kPid = 500;
constexpr uint64_t kKernelCode = 0xffffffff81000000;

struct Run {
  std::vector<SyntheticMapping> mappings;
  std::vector<SyntheticSample> samples;
};

// Cuts stacks to the depth of real hardware. An entry from the kernel keeps the range at each cut.
void AddStacks(const RawSample& sample, Run& run) {
  constexpr size_t kDepth = 32;
  const size_t step = sample.branch_count() <= kDepth ? kDepth : kDepth - 1;
  for (size_t first = 0; first < sample.branch_count(); first += step) {
    SyntheticSample& cut = run.samples.emplace_back(SyntheticSample{sample.branch(first).to});
    const size_t end = std::min(first + step, sample.branch_count());
    for (size_t i = first; i < end; ++i) cut.branches.push_back(sample.branch(i));
    if (end < sample.branch_count())
      cut.branches.push_back({kKernelCode, sample.branch(end).to, 0});
  }
}

Run ReadRun(const std::string& path) {
  Diagnostics diagnostics;
  const auto recording = OpenRecording(MappedFile(path), 1, diagnostics);
  Run run;
  for (const ProcessChange& change : recording->index().changes) {
    if (change.kind != ProcessChange::Kind::kMap) continue;
    const MappedObject& object = recording->index().objects[change.object];
    run.mappings.push_back({change.start, change.length, change.offset, object.path,
                            object.build_ids.empty() ? "" : object.build_ids[0]});
  }
  recording->ForEachSample([&](const RawSample& sample, int) { AddStacks(sample, run); });
  return run;
}

Run Moved(Run run, uint64_t distance) {
  for (SyntheticMapping& mapping : run.mappings) mapping.start += distance;
  for (SyntheticSample& sample : run.samples) {
    sample.ip += distance;
    for (RawBranch& branch : sample.branches) {
      if (!IsKernelAddress(branch.from)) branch.from += distance;
      if (!IsKernelAddress(branch.to)) branch.to += distance;
    }
  }
  return run;
}

void Start(SyntheticPerf& out, const Run& run, uint32_t pid = kPid) {
  out.Exec(pid);
  for (const SyntheticMapping& mapping : run.mappings) out.Map(pid, mapping);
}

void Play(SyntheticPerf& out, const Run& run, uint32_t pid = kPid, size_t event = 0) {
  for (SyntheticSample sample : run.samples) {
    sample.event = event;
    out.Sample(pid, sample);
  }
}

void MapOtherFiles(SyntheticPerf& out, const Run& run) {
  for (const SyntheticMapping& mapping : run.mappings) {
    out.Map(kPid, {mapping.start, mapping.length, mapping.offset, "/opt/other.so"});
  }
}

// What hardware adds to a stack besides the branches that retired.
void AddNoise(Run& run) {
  constexpr uint64_t kCyclesAndType = 0x1234 << 4 | 5 << 20;
  for (SyntheticSample& sample : run.samples) {
    std::vector<RawBranch>& stack = sample.branches;
    for (RawBranch& branch : stack) branch.flags = kCyclesAndType | 2 << 24 | 2;
    stack.insert(stack.begin() + stack.size() / 2, {stack[0].from, stack.back().to, 1 << 24});
    if (stack[0].from < stack[0].to) stack.insert(stack.begin(), RawBranch(stack[0]));
    stack.insert(stack.end(), {{kKernelCode + 8, kKernelCode, 0}, {0, 0, 0}, {0, 0, 0}});
  }
}

// One plain sample for each branch target, whose period is how often it was reached.
void WeighByPeriod(SyntheticPerf& out, Run& run) {
  out.events[0] = {.fields = 0, .frequency_mode = true};
  std::map<uint64_t, uint64_t> arrivals;
  for (const SyntheticSample& sample : run.samples) {
    for (const RawBranch& branch : sample.branches) {
      if (!IsKernelAddress(branch.from)) ++arrivals[branch.to];
    }
  }
  run.samples.clear();
  for (const auto& [address, count] : arrivals) run.samples.push_back({address, {}, count});
}

void AddTrace(SyntheticPerf& out, Run& run, uint32_t kind) {
  out.events[0].fields = 0;
  run.samples.clear();
  out.records.push_back(out.Record(70, 0, out.HalfWords({kind, 0})));
  out.records.push_back(out.Record(71, 0, out.Words({64, 0, 0, 0, 0})) + std::string(64, 2));
}

using Setting = std::function<void(SyntheticPerf& out, Run& run)>;

// These change how records are written, and combine.
std::map<std::string, Setting> Settings() {
  const SyntheticEvent plain{"page-faults", PERF_TYPE_SOFTWARE, 2,
                             PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW};
  return {
      {"pipe", [](auto& out, Run&) { out.pipe = true; }},
      {"zstd", [](auto& out, Run&) { out.compressed_type = 81; }},
      {"zstd2", [](auto& out, Run&) { out.compressed_type = 83; }},
      {"threads", [](auto& out, Run&) { out.streams = 3; }},
      {"killed", [](auto& out, Run&) { out.killed = true; }},
      {"big-endian", [](auto& out, Run&) { out.order = std::endian::big; }},
      {"32-bit", [](auto& out, Run&) { out.long_has_32_bits = true; }},
      {"old",
       [](auto& out, Run&) {
         out.old_mappings = true;
         out.attr_size = 80;
       }},
      {"future",
       [](auto& out, Run&) {
         out.attr_size = 200;
         out.padding = 40;
         out.records = {out.Record(55, 0, out.Words({9, 9})), out.Record(120, 0, "")};
       }},
      {"simpleperf",
       [](auto& out, Run&) {
         // Its own records may pass 64 KiB, with the high half of the size in `misc`.
         out.records = {out.Record(32769, 1, std::string(65536 + 16, 9))};
       }},
      {"hw-index", [](auto& out, Run&) { out.events[0].branch_filter |= 1 << 17; }},
      {"counters", [](auto& out, Run&) { out.events[0].branch_filter |= 1 << 19; }},
      {"call-stack", [](auto& out, Run&) { out.events[0].branch_filter = 1 << 11; }},
      {"calls-only", [](auto& out, Run&) { out.events[0].branch_filter = 1 << 4; }},
      {"dwarf",
       [](auto& out, Run&) {
         out.events[0].fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                                 PERF_SAMPLE_STACK_USER;
       }},
      {"group",
       [plain](auto& out, Run&) {
         out.events[0].fields |= PERF_SAMPLE_READ;
         out.events.push_back(plain);
       }},
      {"no-ids",
       [](auto&, Run& run) {
         for (SyntheticMapping& mapping : run.mappings) mapping.build_id.clear();
       }},
      {"noise", [](auto&, Run& run) { AddNoise(run); }},
      {"frequency", WeighByPeriod},
      {"intel-pt", [](auto& out, Run& run) { AddTrace(out, run, 1); }},
      {"coresight", [](auto& out, Run& run) { AddTrace(out, run, 3); }},
      {"spe", [](auto& out, Run& run) { AddTrace(out, run, 4); }},
  };
}

void PlayOnHybridCpu(SyntheticPerf& out, const Run& run) {
  out.events = {{.name = "cpu_core/cycles/", .config = uint64_t{4} << 32},
                {.name = "cpu_atom/cycles/", .config = uint64_t{8} << 32},
                {"dummy", PERF_TYPE_SOFTWARE, 9, 0}};
  Start(out, run);
  for (size_t i = 0; i < run.samples.size(); ++i) {
    out.Sample(kPid, {run.samples[i].ip, run.samples[i].branches, 1000, i % 2});
  }
}

// The run once as "cycles", twice as "branches" and three times with no stacks as "page-faults".
void PlayThreeEvents(SyntheticPerf& out, const Run& run) {
  out.events.push_back({.name = "branches", .config = 4});
  out.events.push_back({"page-faults", PERF_TYPE_SOFTWARE, 2, PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW});
  Start(out, run);
  for (const size_t event : {0, 1, 1, 2, 2, 2}) Play(out, run, kPid, event);
}

// The second copy lies a little above the first, so its addresses mean other code there.
void PlayTwoCopies(SyntheticPerf& out, const Run& run) {
  const Run other = Moved(run, 16);
  Start(out, run);
  Start(out, other, kPid + 1);
  for (size_t i = 0; i < run.samples.size(); ++i) {
    out.Sample(kPid, run.samples[i]);
    out.Sample(kPid + 1, other.samples[i]);
  }
}

// Each process has a few samples of the run, and many libraries.
void PlaySystemWide(SyntheticPerf& out, const Run& run, uint32_t processes) {
  constexpr uint64_t kLibraries = 20;
  constexpr size_t kSamplesEach = 20;
  for (uint32_t i = 0; i < processes; ++i) {
    const uint32_t pid = 1000 + i % 30000;
    Run own{run.mappings, {}};
    for (size_t k = 0; k < kSamplesEach; ++k) {
      own.samples.push_back(run.samples[(i * kSamplesEach + k) % run.samples.size()]);
    }
    for (uint64_t k = 0; k < kLibraries; ++k) {
      own.mappings.push_back({(uint64_t{0x6000} << 32) + (k << 24), 1 << 20, 0,
                              StrCat("/opt/lib", (i + k * 997) % (processes / 4 + 1), ".so")});
    }
    own = Moved(own, uint64_t{i} << 12);
    out.Fork(1, pid);
    Start(out, own, pid);
    Play(out, own, pid);
  }
}

// These say what happens to processes. Unless a comment says otherwise, the run counts once.
std::map<std::string, Setting> Stories() {
  return {
      {"hybrid", PlayOnHybridCpu},
      {"three-events", PlayThreeEvents},
      {"two-copies", PlayTwoCopies},
      {"late-mappings",
       [](auto& out, Run& run) {
         Start(out, run);
         Play(out, run);
         std::ranges::reverse(out.records);
       }},
      {"fork",
       [](auto& out, Run& run) {
         Start(out, run);
         out.Fork(kPid, kPid + 1);
         out.Exec(kPid);
         Play(out, run);
         Play(out, run, kPid + 1);
       }},
      {"pid-reuse",
       [](auto& out, Run& run) {
         Start(out, run);
         Play(out, run);
         out.Fork(1, kPid);
         Play(out, run);
       }},
      {"dlclose",
       [](auto& out, Run& run) {
         MapOtherFiles(out, run);
         Play(out, run);
         for (const SyntheticMapping& mapping : run.mappings) out.Map(kPid, mapping);
         Play(out, run);
         MapOtherFiles(out, run);
         Play(out, run);
       }},
      {"huge-pages",
       [](auto& out, Run& run) {
         constexpr uint64_t kHugePage = 2 << 20;
         Start(out, run);
         const uint64_t first = run.mappings[0].start / kHugePage * kHugePage;
         const uint64_t last =
             (run.mappings[0].start + run.mappings[0].length - 1) | (kHugePage - 1);
         out.Map(kPid, {first, last + 1 - first, first, "//anon"});
         Play(out, run);
       }},
  };
}

void Reshape(const std::vector<std::string>& words) {
  if (words.size() < 2) Fail("usage: reshape_recording IN OUT SHAPE...");
  Run run = ReadRun(words[0]);
  SyntheticPerf out;
  Setting story = [](SyntheticPerf& file, Run& played) {
    Start(file, played);
    Play(file, played);
  };
  for (const std::string& shape : std::span(words).subspan(2)) {
    if (const std::optional<uint64_t> processes = ParseDecimal(shape)) {
      story = [=](auto& file, Run& played) { PlaySystemWide(file, played, *processes); };
    } else if (Stories().contains(shape)) {
      story = Stories()[shape];
    } else if (Settings().contains(shape)) {
      Settings()[shape](out, run);
    } else {
      Fail("unknown shape ", shape);
    }
  }
  story(out, run);
  out.Write(words[1]);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  try {
    fdo::Reshape({argv + 1, argv + argc});
  } catch (const fdo::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
