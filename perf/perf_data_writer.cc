#include "perf/perf_data_writer.h"

#include <glog/logging.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/byte_cursor.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr uint64_t kHeaderSize = 104;
constexpr uint32_t kAttrSize = PERF_ATTR_SIZE_VER5;
constexpr uint64_t kAttrSlotSize = kAttrSize + 16;
constexpr uint64_t kDataOffset = kHeaderSize + kAttrSlotSize;
constexpr uint32_t kFinishedRound = 68;
constexpr size_t kBuildIdSize = 20;

template <std::unsigned_integral T>
void Append(std::string& out, std::initializer_list<T> values) {
  for (const T value : values) AppendInteger(out, value);
}

void AppendPadded(std::string& out, std::string_view text) {
  out += text;
  out.append(8 - text.size() % 8, '\0');
}

void AppendCounted(std::string& out, std::string_view text) {
  AppendInteger<uint32_t>(out, text.size() / 8 * 8 + 8);
  AppendPadded(out, text);
}

void AppendRecord(std::string& out, uint32_t type, uint16_t misc, std::string_view body) {
  CHECK_LE(body.size() + 8, UINT16_MAX);
  AppendInteger(out, type);
  Append<uint16_t>(out, {misc, static_cast<uint16_t>(body.size() + 8)});
  out += body;
}

uint16_t Mode(bool in_kernel) {
  return in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

std::string Attr(const PerfDataWriter::Options& options,
                 std::optional<PerfDataWriter::Sampling> sampling) {
  // The bits of mmap, comm, task, sample_id_all, mmap2 and comm_exec.
  constexpr uint64_t kFlags = 1 << 8 | 1 << 9 | 1 << 13 | 1 << 18 | 1 << 23 | 1 << 24;
  uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  if (options.call_chains) fields |= PERF_SAMPLE_CALLCHAIN;
  if (options.values) fields |= PERF_SAMPLE_RAW;
  if (options.branch_stacks) fields |= PERF_SAMPLE_BRANCH_STACK;
  std::string attr;
  Append<uint32_t>(attr, {PERF_TYPE_SOFTWARE, kAttrSize});
  Append<uint64_t>(attr,
                   {PERF_COUNT_SW_CPU_CLOCK, sampling ? sampling->period : 1, fields, 0, kFlags});
  if (sampling) AppendInteger(attr, sampling->branches_per_millisecond);
  attr.resize(offsetof(perf_event_attr, config1));
  if (sampling) Append<uint64_t>(attr, {RecordedEvent::kBurstsMark, sampling->bursts});
  attr.resize(offsetof(perf_event_attr, branch_sample_type));
  if (options.branch_stacks) AppendInteger<uint64_t>(attr, PERF_SAMPLE_BRANCH_ANY);
  attr.resize(kAttrSize);
  return attr;
}

std::string BuildIdBytes(std::string_view id) {
  std::string bytes;
  for (size_t i = 0; i < std::min(id.size() / 2, kBuildIdSize); ++i) {
    bytes += static_cast<char>(*ParseHex(id.substr(2 * i, 2)));
  }
  return bytes;
}

void AppendBuildId(std::string& out, std::string_view path, std::string_view id, bool in_kernel) {
  constexpr uint16_t kHasSize = 1 << 15;
  const std::string bytes = BuildIdBytes(id);
  std::string body;
  AppendInteger(body, kKernelPid);  // Here it means the host, not a guest.
  body += bytes;
  body.resize(4 + kBuildIdSize);
  AppendInteger<uint32_t>(body, bytes.size());
  AppendPadded(body, path);
  AppendRecord(out, 0, Mode(in_kernel) | kHasSize, body);
}

}  // namespace

PerfDataWriter::PerfDataWriter(const std::string& path, Options options)
    : options_(std::move(options)), file_(path), buffer_(Header(0)) {}

// The header lists build ids by path. So if a file has been replaced, as by an upgrade, only its
// first build is listed there, and a mapping of any other names its own.
void PerfDataWriter::AddMapping(uint32_t pid, const Mapping& mapping) {
  constexpr uint16_t kHasBuildId = 1 << 14;
  const auto listed = is_kernel_by_path_and_id_.lower_bound({mapping.path, ""});
  const bool is_replaced = !mapping.build_id.empty() && listed != is_kernel_by_path_and_id_.end() &&
                           listed->first.first == mapping.path &&
                           listed->first.second != mapping.build_id;
  std::string id = is_replaced ? BuildIdBytes(mapping.build_id) : "";
  std::string body;
  Append<uint32_t>(body, {pid, pid});
  Append<uint64_t>(body, {mapping.start, mapping.length, mapping.offset});
  AppendInteger<uint32_t>(body, id.size());
  id.resize(kBuildIdSize);  // Zeros also stand for an unknown inode.
  body += id;
  Append<uint32_t>(body, {PROT_READ | PROT_EXEC, MAP_PRIVATE});
  AppendPadded(body, mapping.path);
  const uint16_t misc = Mode(pid == kKernelPid) | (is_replaced ? kHasBuildId : 0);
  AddTaggedRecord(PERF_RECORD_MMAP2, misc, std::move(body), pid, pid);
  if (!mapping.build_id.empty() && !is_replaced) {
    is_kernel_by_path_and_id_[{mapping.path, mapping.build_id}] = pid == kKernelPid;
  }
}

void PerfDataWriter::AddExec(uint32_t pid, std::string_view name) {
  std::string body;
  Append<uint32_t>(body, {pid, pid});
  AppendPadded(body, name.substr(0, 15));
  AddTaggedRecord(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, std::move(body), pid, pid);
}

void PerfDataWriter::AddSample(const Sample& sample) {
  const bool in_kernel = IsKernelAddress(sample.ip);
  std::string body;
  body.reserve(48 + 8 * sample.call_chain.size() + RawBranch::kSize * sample.branches.size());
  AppendInteger(body, sample.ip);
  Append<uint32_t>(body, {sample.pid, sample.tid != 0 ? sample.tid : sample.pid});
  AppendInteger(body, ++time_);
  if (options_.call_chains) {
    Append<uint64_t>(
        body, {sample.call_chain.size() + 1, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER});
    for (const RuntimeAddress frame : sample.call_chain) AppendInteger(body, frame);
  }
  if (options_.values) {
    AppendInteger<uint32_t>(body, RawValue::kMark.size() + RawValue::kSize * sample.values.size());
    body += RawValue::kMark;
    for (const RawValue& value : sample.values) value.AppendTo(body);
  }
  if (options_.branch_stacks) {
    AppendInteger<uint64_t>(body, sample.branches.size());
    for (const RawBranch& branch : sample.branches) branch.AppendTo(body);
  }
  AddRecord(PERF_RECORD_SAMPLE, Mode(in_kernel), body);
}

void PerfDataWriter::Finish(std::optional<Sampling> sampling) {
  sampling_ = sampling;
  const std::map<int, std::string> features = Features();
  uint64_t bits = 0;
  uint64_t offset = kDataOffset + data_size_ + 16 * features.size();
  for (const auto& [bit, body] : features) {
    bits |= uint64_t{1} << bit;
    Append<uint64_t>(buffer_, {offset, body.size()});
    offset += body.size();
  }
  for (const auto& [bit, body] : features) buffer_ += body;
  file_.Append(buffer_);
  file_.Overwrite(0, Header(bits));
  file_.Commit();
}

void PerfDataWriter::AddRecord(uint32_t type, uint16_t misc, std::string_view body) {
  constexpr size_t kBufferSize = 256 << 10;
  AppendRecord(buffer_, type, misc, body);
  data_size_ += 8 + body.size();
  if (buffer_.size() < kBufferSize) return;
  // Without rounds, perf holds the whole file in memory to sort it.
  AppendRecord(buffer_, kFinishedRound, 0, {});
  data_size_ += 8;
  file_.Append(buffer_);
  buffer_.clear();
}

void PerfDataWriter::AddTaggedRecord(uint32_t type, uint16_t misc, std::string body, uint32_t pid,
                                     uint32_t tid) {
  Append<uint32_t>(body, {pid, tid});
  AppendInteger(body, ++time_);
  AddRecord(type, misc, body);
}

std::string PerfDataWriter::Header(uint64_t features) const {
  std::string header = "PERFILE2";
  Append<uint64_t>(header, {kHeaderSize, kAttrSlotSize, kHeaderSize, kAttrSlotSize, kDataOffset,
                            data_size_, 0, 0, features});
  header.resize(kHeaderSize);
  header += Attr(options_, sampling_);
  header.resize(kDataOffset);  // A lone event needs no ids.
  return header;
}

std::map<int, std::string> PerfDataWriter::Features() const {
  enum : uint8_t { kBuildIds = 2, kArchitecture = 6, kCommand = 11, kEvents = 12, kBranches = 15 };
  std::map<int, std::string> features;
  for (const auto& [file, in_kernel] : is_kernel_by_path_and_id_) {
    AppendBuildId(features[kBuildIds], file.first, file.second, in_kernel);
  }
  AppendCounted(features[kArchitecture], options_.architecture);
  AppendInteger<uint32_t>(features[kCommand], options_.command_line.size());
  for (const std::string& word : options_.command_line) AppendCounted(features[kCommand], word);
  Append<uint32_t>(features[kEvents], {1, kAttrSize});
  features[kEvents] += Attr(options_, sampling_);
  AppendInteger<uint32_t>(features[kEvents], 0);
  AppendCounted(features[kEvents], "cpu-clock");
  if (options_.branch_stacks) features[kBranches] = "";
  return features;
}

}  // namespace fdo
