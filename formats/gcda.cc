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

class GcdaWriter {
 public:
  explicit GcdaWriter(const NotesHeader& header) : header_(header) {
    Words({kCountersMagic, header.version, header.stamp});
    if (header.counts_bytes()) Words({0});
  }

  void Record(uint32_t tag, std::initializer_list<uint32_t> words) {
    Words({tag, Length(words.size())});
    Words(words);
  }

  void Counters(uint32_t tag, const std::vector<Count>& counts) {
    Words({tag, Length(2 * counts.size())});
    for (const Count count : counts) {
      Words({static_cast<uint32_t>(count), static_cast<uint32_t>(count >> 32)});
    }
  }

  std::string Finish() {
    Words({0});
    return bytes_ + SealOf(bytes_);
  }

 private:
  uint32_t Length(size_t words) const { return header_.counts_bytes() ? 4 * words : words; }
  void Words(std::initializer_list<uint32_t> words) {
    for (const uint32_t word : words) AppendInteger(bytes_, word, header_.order);
  }

  NotesHeader header_;
  std::string bytes_;
};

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

}  // namespace

std::string SerializeGcda(const Notes& notes, std::span<const FunctionCounters> functions,
                          uint32_t largest_count) {
  GcdaWriter out(notes.header);
  out.Record(kCountersSummaryTag, {/*runs=*/1, largest_count});
  for (size_t i = 0; i < functions.size(); ++i) {
    const NotesFunction& function = notes.functions[i];
    out.Record(kCountersFunctionTag,
               {function.id, function.line_checksum, function.graph_checksum});
    out.Counters(kArcCountersTag, ArcCounters(function, functions[i].arcs));
    if (!functions[i].indirect_calls.empty()) {
      // GCC takes no counts for a tie, and a tie for a power of two. So each divisor was none once.
      std::vector<Count> powers(2 * size_t{function.remainders});
      for (size_t at = 0; at < powers.size(); at += 2) powers[at] = 1;
      if (!powers.empty()) out.Counters(kPowerOfTwoCountersTag, powers);
      // With any value counters, GCC crashes unless it also has those of divisors and sizes. It
      // takes as many as it needs, and two zeros say that a statement saw no value.
      out.Counters(kCommonValueCountersTag, std::vector<Count>(2 * functions[i].statements));
      out.Counters(kIndirectCallCountersTag, IndirectCallCounters(functions[i].indirect_calls));
    }
  }
  return out.Finish();
}

bool IsEstimatedGcda(std::string_view bytes) {
  const size_t seal = SealOf("").size();
  return bytes.size() >= seal && bytes.ends_with(SealOf(bytes.substr(0, bytes.size() - seal)));
}

}  // namespace fdo
