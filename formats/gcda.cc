#include "formats/gcda.h"

#include <zlib.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr uint32_t kCountersMagic = 0x67636461;
constexpr uint32_t kCountersSummaryTag = 0xa1000000;
constexpr uint32_t kCountersFunctionTag = 0x01000000;
constexpr uint32_t kArcCountersTag = 0x01a10000;
constexpr uint32_t kPowerOfTwoCountersTag = 0x01a50000;
constexpr uint32_t kCommonValueCountersTag = 0x01a70000;
constexpr uint32_t kIndirectCallCountersTag = 0x01a90000;
constexpr size_t kMostTargets = 32;  // GCC's own limit.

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

std::vector<Count> IndirectCallCounters(const std::vector<IndirectCallCounts>& calls) {
  std::vector<Count> counters;
  for (const IndirectCallCounts& call : calls) {
    std::vector<std::pair<uint32_t, Count>> targets(call.targets.begin(), call.targets.end());
    std::ranges::stable_sort(targets, std::greater(), &std::pair<uint32_t, Count>::second);
    targets.resize(std::min(targets.size(), kMostTargets));
    counters.insert(counters.end(), {call.calls, targets.size()});
    for (const auto& [id, count] : targets) counters.insert(counters.end(), {id, count});
  }
  return counters;
}

// The lower word comes first in either byte order.
Count TakeCounter(ByteCursor& in) {
  const Count low = in.U32();
  return low | Count{in.U32()} << 32;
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
  if (tag == kCommonValueCountersTag) counters.statements = in.remaining() / 16;
  while (tag == kIndirectCallCountersTag && !in.at_end()) {
    IndirectCallCounts& call = counters.indirect_calls.emplace_back();
    call.calls = TakeCounter(in);
    for (Count left = TakeCounter(in); left > 0; --left) {
      const auto id = static_cast<uint32_t>(TakeCounter(in));
      call.targets[id] = TakeCounter(in);
    }
  }
}

}  // namespace

void FunctionCounters::Add(const FunctionCounters& other) {
  arcs.resize(std::max(arcs.size(), other.arcs.size()));
  for (size_t i = 0; i < other.arcs.size(); ++i) AddTo(arcs[i], other.arcs[i]);
  if (indirect_calls.empty()) indirect_calls.resize(other.indirect_calls.size());
  if (indirect_calls.size() != other.indirect_calls.size()) return;
  statements = std::max(statements, other.statements);
  for (size_t i = 0; i < indirect_calls.size(); ++i) {
    AddTo(indirect_calls[i].calls, other.indirect_calls[i].calls);
    for (const auto& [id, count] : other.indirect_calls[i].targets) {
      AddTo(indirect_calls[i].targets[id], count);
    }
  }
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
    counters(kArcCountersTag, ArcCounters(function, functions[i].arcs));
    if (!functions[i].indirect_calls.empty()) {
      // GCC takes no counts for a tie, and a tie for a power of two. So each divisor was none once.
      std::vector<Count> powers(2 * size_t{function.remainders});
      for (size_t at = 0; at < powers.size(); at += 2) powers[at] = 1;
      if (!powers.empty()) counters(kPowerOfTwoCountersTag, powers);
      // With any value counters, GCC crashes unless it also has those of divisors and sizes. It
      // takes as many as it needs, and two zeros say that a statement saw no value.
      counters(kCommonValueCountersTag, std::vector<Count>(2 * functions[i].statements));
      counters(kIndirectCallCountersTag, IndirectCallCounters(functions[i].indirect_calls));
    }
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
