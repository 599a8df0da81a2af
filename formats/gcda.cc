#include "formats/gcda.h"

#include <zlib.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "base/text.h"
#include "model/values.h"

namespace fdo {
namespace {

constexpr uint32_t kCountersMagic = 0x67636461;
constexpr uint32_t kCountersSummaryTag = 0xa1000000;
constexpr uint32_t kCountersFunctionTag = 0x01000000;
constexpr uint32_t kArcCountersTag = 0x01a10000;
constexpr uint32_t kPowerOfTwoCountersTag = 0x01a50000;
constexpr uint32_t kCommonValueCountersTag = 0x01a70000;
constexpr uint32_t kIndirectCallCountersTag = 0x01a90000;
constexpr uint32_t kFirstCallCounterTag = 0x01af0000;
constexpr size_t kMostCommonValues = 32;  // GCC's own limit.

// It follows the word that ends the file for GCC's readers.
std::string SealOf(std::string_view counters) {
  const uint64_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(counters.data()), counters.size());
  return StrCat("estimated from samples ", Hex(sum | uint64_t{1} << 32));
}

std::vector<Count> ArcCounters(const NotesFunction& function, const std::vector<Count>& arcs) {
  std::vector<Count> counters;
  for (size_t i = 0; i < function.arcs.size(); ++i) {
    if (function.arcs[i].has_counter) counters.push_back(arcs.empty() ? 0 : arcs[i]);
  }
  return counters;
}

std::vector<Count> CommonValueCounters(const std::vector<CommonValues>& statements) {
  std::vector<Count> counters;
  for (const auto& [runs, counts] : statements) {
    std::vector<std::pair<uint32_t, Count>> values(counts.begin(), counts.end());
    std::ranges::stable_sort(values, std::greater(), &std::pair<uint32_t, Count>::second);
    values.resize(std::min(values.size(), kMostCommonValues));
    counters.insert(counters.end(), {runs, values.size()});
    for (const auto& [value, count] : values) counters.insert(counters.end(), {value, count});
  }
  return counters;
}

// The lower word comes first in either byte order.
Count TakeCounter(ByteCursor& in) {
  const Count low = in.U32();
  return low | Count{in.U32()} << 32;
}

std::vector<CommonValues> ReadCommonValues(ByteCursor in) {
  std::vector<CommonValues> statements;
  while (!in.at_end()) {
    CommonValues& values = statements.emplace_back(CommonValues{TakeCounter(in)});
    for (Count left = TakeCounter(in); left > 0; --left) {
      const auto value = static_cast<uint32_t>(TakeCounter(in));
      values.counts[value] = TakeCounter(in);
    }
  }
  return statements;
}

void ReadCounters(uint32_t tag, ByteCursor in, const NotesFunction& function,
                  FunctionCounters& counters) {
  if (tag == kArcCountersTag) {
    const size_t wanted = std::ranges::count(function.arcs, true, &NotesArc::has_counter);
    if (!in.at_end() && in.remaining() != 8 * wanted) return;
    for (const NotesArc& arc : function.arcs) {
      counters.arcs.push_back(arc.has_counter && !in.at_end() ? TakeCounter(in) : 0);
    }
  }
  if (tag == kCommonValueCountersTag) counters.operands = ReadCommonValues(in);
  if (tag == kIndirectCallCountersTag) counters.indirect_calls = ReadCommonValues(in);
  while (tag == kPowerOfTwoCountersTag && !in.at_end()) counters.powers.push_back(TakeCounter(in));
  if (tag == kFirstCallCounterTag && !in.at_end()) counters.first_call = TakeCounter(in);
}

void AddCounters(std::vector<Count>& sum, const std::vector<Count>& other) {
  sum.resize(std::max(sum.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) AddTo(sum[i], other[i]);
}

void AddCounters(std::vector<CommonValues>& sum, const std::vector<CommonValues>& other) {
  sum.resize(std::max(sum.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) {
    AddTo(sum[i].runs, other[i].runs);
    for (const auto& [value, count] : other[i].counts) AddTo(sum[i].counts[value], count);
  }
}

}  // namespace

void FunctionCounters::Add(const FunctionCounters& other) {
  AddCounters(arcs, other.arcs);
  AddCounters(indirect_calls, other.indirect_calls);
  AddCounters(operands, other.operands);
  AddCounters(powers, other.powers);
  first_call = EarlierCall(first_call, other.first_call);
}

std::string SerializeGcda(const Notes& notes, std::span<const FunctionCounters> functions,
                          uint32_t largest_count, std::string_view appendix) {
  const NotesHeader& header = notes.header;
  const uint32_t word_length = header.counts_bytes() ? 4 : 1;
  std::string out;
  const auto words = [&](std::initializer_list<uint64_t> values) {
    for (const uint64_t value : values) AppendInteger<uint32_t>(out, value, header.order);
  };
  const auto counters = [&](uint32_t tag, const std::vector<Count>& counts) {
    words({tag, 2 * counts.size() * word_length});
    for (const Count count : counts) words({count, count >> 32});
  };
  words({kCountersMagic, header.version, header.stamp});
  if (header.counts_bytes()) words({0});
  words({kCountersSummaryTag, 2 * word_length, /*runs=*/1, largest_count});
  for (size_t i = 0; i < functions.size(); ++i) {
    const NotesFunction& function = notes.functions[i];
    words({kCountersFunctionTag, 3 * word_length, function.id, function.line_checksum,
           function.graph_checksum});
    const auto& [arcs, indirect_calls, operands, powers, first_call] = functions[i];
    counters(kArcCountersTag, ArcCounters(function, arcs));
    if (!powers.empty()) counters(kPowerOfTwoCountersTag, powers);
    if (!operands.empty()) counters(kCommonValueCountersTag, CommonValueCounters(operands));
    if (!indirect_calls.empty())
      counters(kIndirectCallCountersTag, CommonValueCounters(indirect_calls));
    if (first_call != 0) counters(kFirstCallCounterTag, {first_call});
  }
  words({0});
  out += appendix;
  return out + SealOf(out);
}

Gcda ReadGcda(std::string_view bytes, std::string_view path, const Notes& notes) {
  const NotesHeader& header = notes.header;
  Gcda gcda{std::vector<FunctionCounters>(notes.functions.size())};
  ByteCursor in(bytes, path, header.order);
  if (in.U32() != kCountersMagic || in.U32() != header.version) return gcda;
  in.Skip(header.counts_bytes() ? 8 : 4);
  std::map<std::pair<uint32_t, uint32_t>, size_t> numbers;
  for (size_t i = 0; i < notes.functions.size(); ++i) {
    numbers[{notes.functions[i].id, notes.functions[i].graph_checksum}] = i;
  }
  auto current = numbers.end();
  for (uint32_t tag = 0; !in.at_end() && (tag = in.U32()) != 0;) {
    // A negative length stands for counters that are all 0.
    const uint64_t length = std::max(static_cast<int32_t>(in.U32()), 0);
    ByteCursor record(in.Items(length, header.counts_bytes() ? 1 : 4), path, header.order);
    if (tag == kCountersSummaryTag) {
      record.Skip(4);
      gcda.largest_count = record.U32();
    } else if (tag == kCountersFunctionTag && length > 0) {
      const uint32_t id = record.U32();
      record.Skip(4);
      current = numbers.find({id, record.U32()});
    } else if (current != numbers.end()) {
      ReadCounters(tag, record, notes.functions[current->second], gcda.functions[current->second]);
    }
  }
  if (const size_t seal = SealOf("").size(); in.remaining() > seal) {
    gcda.appendix = in.Bytes(in.remaining() - seal);
  }
  return gcda;
}

bool IsEstimatedGcda(std::string_view bytes) {
  const size_t seal = SealOf("").size();
  return bytes.size() >= seal && bytes.ends_with(SealOf(bytes.substr(0, bytes.size() - seal)));
}

}  // namespace fdo
