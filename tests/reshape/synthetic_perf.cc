#include "tests/reshape/synthetic_perf.h"

#include <zstd.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/output_file.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr uint64_t kCommonFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                   PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;

uint64_t IdOf(size_t event) { return 100 + event; }

std::string Padded(std::string text) {
  text.resize((text.size() / 8 + 1) * 8);
  return text;
}

}  // namespace

std::string SyntheticPerf::Words(std::initializer_list<uint64_t> words) const {
  std::string out;
  for (const uint64_t word : words) AppendInteger(out, word, order);
  return out;
}

std::string SyntheticPerf::HalfWords(std::initializer_list<uint32_t> halves) const {
  std::string out;
  for (const uint32_t half : halves) AppendInteger(out, half, order);
  return out;
}

// Lays out the (position, width) fields of a little-endian `value` as this writer's compiler would.
uint64_t SyntheticPerf::BitFields(uint64_t value,
                                  std::initializer_list<std::pair<int, int>> fields) const {
  if (order == std::endian::little) return value;
  uint64_t mirrored = 0;
  for (const auto& [position, width] : fields) {
    mirrored |= (value >> position & ((uint64_t{1} << width) - 1)) << (64 - position - width);
  }
  return mirrored;
}

std::string SyntheticPerf::Record(uint32_t type, uint16_t misc, const std::string& body) const {
  std::string out = HalfWords({type});
  AppendInteger(out, misc, order);
  AppendInteger(out, static_cast<uint16_t>(8 + body.size()), order);
  return out + body;
}

void SyntheticPerf::AddTagged(uint32_t type, uint16_t misc, uint32_t pid, const std::string& body) {
  records.push_back(Record(type, misc, body + HalfWords({pid, pid}) + Words({++time_, IdOf(0)})));
}

void SyntheticPerf::Map(uint32_t pid, const SyntheticMapping& mapping) {
  std::string body = HalfWords({pid, pid}) + Words({mapping.start, mapping.length, mapping.offset});
  if (!old_mappings) body += Words({0, 0, 0}) + HalfWords({5, 2});
  AddTagged(old_mappings ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, pid,
            body + Padded(mapping.path));
  if (!mapping.build_id.empty() &&
      std::ranges::count(identified_, mapping.path, &SyntheticMapping::path) == 0) {
    identified_.push_back(mapping);
  }
}

void SyntheticPerf::Exec(uint32_t pid) {
  AddTagged(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid,
            HalfWords({pid, pid}) + Padded("program"));
}

void SyntheticPerf::Fork(uint32_t parent, uint32_t child) {
  AddTagged(PERF_RECORD_FORK, 0, child,
            HalfWords({child, parent, child, parent}) + Words({time_ + 1}));
}

std::string SyntheticPerf::BranchStack(const SyntheticSample& sample) const {
  const uint64_t filter = events[sample.event].branch_filter;
  std::string out = Words({sample.branches.size()});
  if ((filter & SyntheticEvent::kHardwareIndex) != 0) out += Words({17});
  for (const RawBranch& branch : sample.branches) {
    out += Words({branch.from, branch.to,
                  BitFields(branch.flags, {{0, 1}, {1, 1}, {4, 16}, {20, 4}, {24, 2}})});
  }
  if ((filter & SyntheticEvent::kBranchCounters) != 0) out.append(8 * sample.branches.size(), 3);
  return out;
}

void SyntheticPerf::Sample(uint32_t pid, const SyntheticSample& sample) {
  const auto has = [&](uint64_t field) { return (events[sample.event].fields & field) != 0; };
  std::string body = Words({IdOf(sample.event), sample.ip}) + HalfWords({pid, pid});
  body += Words({++time_});
  if (has(PERF_SAMPLE_ADDR)) body += Words({0xdead});
  if (has(PERF_SAMPLE_CPU)) body += HalfWords({1, 0});
  body += Words({sample.period});
  if (has(PERF_SAMPLE_READ)) body += Words({2, time_, time_ * 1000, IdOf(0), time_, IdOf(1)});
  if (has(PERF_SAMPLE_CALLCHAIN)) {
    body += Words({1 + sample.call_chain.size(), PERF_CONTEXT_KERNEL});
    for (const uint64_t frame : sample.call_chain) body += Words({frame});
  }
  if (has(PERF_SAMPLE_RAW)) body += HalfWords({12, 1, 2, 3});
  if (has(PERF_SAMPLE_BRANCH_STACK)) body += BranchStack(sample);
  if (has(PERF_SAMPLE_REGS_USER)) body += Words({PERF_SAMPLE_REGS_ABI_64, 1, 2});
  if (has(PERF_SAMPLE_STACK_USER)) body += Words({512}) + std::string(512, 9) + Words({512});
  body.append(padding, 0x55);
  records.push_back(Record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body));
}

std::string SyntheticPerf::Attr(const SyntheticEvent& event) const {
  const uint64_t flags = (event.frequency_mode ? 1 << 10 : 0) | 1 << 18;
  const uint64_t read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
  std::string attr =
      HalfWords({event.type, attr_size}) +
      Words({event.config, 1000, kCommonFields | event.fields, read_format,
             BitFields(flags, {{10, 1}, {18, 1}}), 0, 0, 0,
             (event.fields & PERF_SAMPLE_BRANCH_STACK) != 0 ? event.branch_filter : 0, 3});
  attr.resize(std::min<uint32_t>(attr_size, 128));
  attr.resize(attr_size, 0x77);
  return attr;
}

std::vector<std::pair<uint64_t, std::string>> SyntheticPerf::Features() const {
  std::string ids;
  for (const SyntheticMapping& mapping : identified_) {
    std::string id;
    for (size_t i = 0; i < mapping.build_id.size(); i += 2) {
      id += static_cast<char>(*ParseHex(mapping.build_id.substr(i, 2)));
    }
    id.resize(24);
    ids += Record(67, PERF_RECORD_MISC_USER, HalfWords({~0U}) + id + Padded(mapping.path));
  }
  std::string names = HalfWords({static_cast<uint32_t>(events.size()), attr_size});
  for (size_t i = 0; i < events.size(); ++i) {
    const std::string name = Padded(events[i].name);
    StrAppend(names, Attr(events[i]), HalfWords({1, static_cast<uint32_t>(name.size())}), name,
              Words({IdOf(i)}));
  }
  std::vector<std::pair<uint64_t, std::string>> features = {{2, ids}, {12, names}};
  if (streams > 1) features.emplace_back(24, Words({1}));
  return features;
}

std::string SyntheticPerf::Stream(size_t index) const {
  std::string plain;
  for (size_t i = index; i < records.size(); i += streams) plain += records[i];
  if (compressed_type == 0) return plain;
  // One stream that is flushed but never ended, cut with no regard for the records inside.
  const size_t piece = std::clamp<size_t>(plain.size() / 7, 1, 60000);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  std::string out;
  for (size_t at = 0; at < plain.size(); at += piece) {
    std::string packed(ZSTD_compressBound(piece) + 64, '\0');
    ZSTD_inBuffer from{plain.data() + at, std::min(piece, plain.size() - at), 0};
    ZSTD_outBuffer to{packed.data(), packed.size(), 0};
    ZSTD_compressStream2(context.get(), &to, &from, ZSTD_e_flush);
    packed.resize(to.pos);
    if (compressed_type == 83) packed = Words({to.pos}) + Padded(packed);
    out += Record(compressed_type, 0, packed) + Record(68, 0, "");
  }
  return out;
}

std::string SyntheticPerf::SeekableFile(const std::string& data) const {
  constexpr uint64_t kHeaderSize = 104;
  std::string ids;
  std::string attrs;
  for (size_t i = 0; i < events.size(); ++i) {
    attrs += Attr(events[i]) + Words({kHeaderSize + ids.size(), 8});
    ids += Words({IdOf(i)});
  }
  const uint64_t data_offset = kHeaderSize + ids.size() + attrs.size();
  const auto features = Features();
  uint32_t map = 0;
  std::string table;
  std::string bodies;
  for (const auto& [feature, body] : features) {
    map |= 1U << feature;
    table += Words({data_offset + data.size() + 16 * features.size() + bodies.size(), body.size()});
    bodies += body;
  }
  const std::string header =
      Words({Load<uint64_t>("PERFILE2"), kHeaderSize, attr_size + 16U, kHeaderSize + ids.size(),
             attrs.size(), data_offset, killed ? 0 : data.size(), 0, 0}) +
      (long_has_32_bits ? HalfWords({map, 0}) : Words({map})) + Words({0, 0, 0});
  return StrCat(header, ids, attrs, data, killed ? records.back().substr(0, 12) : table + bodies);
}

void SyntheticPerf::Write(const std::string& path) const {
  if (streams > 1) {
    std::filesystem::create_directory(path);
    WriteOutput(path + "/data", SeekableFile(Record(68, 0, "")));
    for (size_t i = 0; i < streams; ++i) WriteOutput(StrCat(path, "/data.", i), Stream(i));
  } else if (pipe) {
    std::string out = Words({Load<uint64_t>("PERFILE2"), 16});
    for (size_t i = 0; i < events.size(); ++i) {
      out += Record(64, 0, Attr(events[i]) + Words({IdOf(i)}));
    }
    for (const auto& [feature, body] : Features()) out += Record(80, 0, Words({feature}) + body);
    WriteOutput(path, out + Stream(0));
  } else {
    WriteOutput(path, SeekableFile(Stream(0)));
  }
}

}  // namespace fdo
