#include "samples/text_samples.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/line_reader.h"

namespace fdo {
namespace {

constexpr std::string_view kTrailerStart = "#! fdo-tools 1";
constexpr std::string_view kTrailerEnd = "#! end";
constexpr std::array<std::string_view, kValueKinds> kValueKeys = {"size", "divisor"};

// "FIRST<arrow>SECOND:COUNT", or "FIRST:COUNT" if there is no arrow.
std::optional<TextEntry> ParseEntry(std::string_view line, std::string_view arrow) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view addresses = line.substr(0, colon);
  const size_t split = arrow.empty() ? colon : addresses.find(arrow);
  if (split == std::string_view::npos) return std::nullopt;
  const auto first = ParseHex(Trim(addresses.substr(0, split)));
  const auto second =
      arrow.empty() ? first : ParseHex(Trim(addresses.substr(split + arrow.size())));
  const auto count = ParseDecimal(Trim(line.substr(colon + 1)));
  if (!first || !second || !count) return std::nullopt;
  return TextEntry{*first, *second, *count};
}

std::optional<std::string_view> NextContent(LineReader& lines) {
  const std::optional<std::string_view> line = lines.Next();
  if (!line) return std::nullopt;
  return Trim(line->substr(0, line->find('#')));
}

// Whether just one more block follows, and holds branches.
bool OnlyBranchesFollow(LineReader lines) {
  const std::optional<std::string_view> header = NextContent(lines);
  const std::optional<std::string_view> first = NextContent(lines);
  return header && *header != "0" && first && first->find("->") != std::string_view::npos;
}

// "UNIT EACH SEEN BRANCHES NANOSECONDS"
CountWeight ParseWeight(std::string_view unit, std::string_view numbers, const std::string& path) {
  const auto next = [&](Count least) {
    const std::optional<uint64_t> number = ParseDecimal(TakeWord(numbers));
    if (!number || *number < least) {
      Fail(path, ": a weight in its trailer is damaged; make the file again");
    }
    return *number;
  };
  return {Printable(unit), next(1), next(0), next(0), next(0)};
}

// "OFFSET=VALUE:COUNT"
ValueCount ParseValue(ValueKind kind, std::string_view text, const std::string& path) {
  const std::optional<TextEntry> entry = ParseEntry(text, "=");
  if (!entry) Fail(path, ": a value in its trailer is damaged; make the file again");
  return {entry->first, kind, entry->second == kOtherValue ? kOtherValue : KeptOf(entry->second),
          entry->count};
}

std::string WeightLine(std::string_view key, const CountWeight& weight) {
  if (weight.unit.empty()) return {};
  return StrCat("#! ", key, ' ', weight.unit, ' ', weight.each, ' ', weight.seen, ' ',
                weight.branches, ' ', weight.nanoseconds, '\n');
}

void ParseTrailer(std::string_view text, const std::string& path, TextSamples& samples) {
  bool started = false;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (line == kTrailerEnd) return;
    started |= line == kTrailerStart;
    if (!started || line == kTrailerStart || TakeWord(line) != "#!") continue;
    const std::string_view key = TakeWord(line);
    const std::string_view value = TakeWord(line);
    const std::optional<uint64_t> source = ParseHex(value);
    const std::optional<TextEntry> branch = ParseEntry(value, "->");
    if (key == "build_id") {
      samples.build_id = value;
      for (char& digit : samples.build_id)
        digit = static_cast<char>(std::tolower(static_cast<unsigned char>(digit)));
    } else if (key == "source" && source) {
      samples.sources.insert(*source);
    } else if (key == "branch_weight") {
      samples.weights.branches = ParseWeight(value, line, path);
    } else if (key == "sample_weight") {
      samples.weights.hits = ParseWeight(value, line, path);
    } else if (key == "mispredicted" && branch) {
      samples.counts.branches.push_back({branch->first, branch->second, 0, branch->count, 0});
    } else if (key == "unfollowed" && branch) {
      samples.counts.branches.push_back({branch->first, branch->second, 0, 0, branch->count});
    } else if (const auto* kind = std::ranges::find(kValueKeys, key); kind != kValueKeys.end()) {
      samples.counts.values.push_back(
          ParseValue(static_cast<ValueKind>(kind - kValueKeys.begin()), value, path));
    }
  }
  if (started) Fail(path, ": its trailer has no end; the file is cut off, so make it again");
}

}  // namespace

std::vector<TextEntry> ParseTextBlock(LineReader& lines, std::string_view what,
                                      std::string_view arrow) {
  const std::optional<std::string_view> header = NextContent(lines);
  if (!header)
    lines.FailHere("the block of ", what, " is missing; the file is cut off, so make it again");
  const std::optional<uint64_t> size = ParseDecimal(*header);
  if (!size) {
    lines.FailHere("expected the number of ", what, ", not ", Quote(*header),
                   "; each block must start with its number of lines");
  }
  std::vector<TextEntry> entries;
  while (entries.size() < *size) {
    const std::optional<std::string_view> line = NextContent(lines);
    if (!line) {
      lines.FailHere("found ", entries.size(), " of ", *size, ' ', what,
                     "; the file is cut off, so make it again");
    }
    const std::optional<TextEntry> entry = ParseEntry(*line, arrow);
    if (!entry) {
      lines.FailHere("expected ", arrow.empty() ? "ADDRESS" : StrCat("FROM", arrow, "TO"),
                     ":COUNT, with hexadecimal addresses and a decimal count, not ", Quote(*line),
                     "; correct it or the number of ", what, " above");
    }
    entries.push_back(*entry);
  }
  return entries;
}

bool LooksLikeTextSamples(std::string_view text) {
  LineReader lines(text, "");
  const std::optional<std::string_view> first = NextContent(lines);
  if (!first || !ParseDecimal(*first)) return false;
  const std::optional<std::string_view> second = NextContent(lines);
  return !second || *first == "0" ||
         (second->find('-') != std::string_view::npos &&
          second->find('/') == std::string_view::npos &&
          second->find("PERF_RECORD") == std::string_view::npos);
}

TextSamples ParseTextSamples(std::string_view text, const std::string& path) {
  LineReader lines(text, path);
  TextSamples samples;
  SampleCounts& counts = samples.counts;
  for (const TextEntry& entry : ParseTextBlock(lines, "ranges", "-")) {
    counts.ranges.push_back({entry.first, entry.second, entry.count});
  }
  samples.from_llvm_profgen = OnlyBranchesFollow(lines);
  if (!samples.from_llvm_profgen) {
    for (const TextEntry& entry : ParseTextBlock(lines, "plain samples", "")) {
      counts.hits.push_back({entry.first, entry.count});
    }
  }
  for (const TextEntry& entry : ParseTextBlock(lines, "branches", "->")) {
    counts.branches.push_back({entry.first, entry.second, entry.count});
  }
  ParseTrailer(lines.rest(), path, samples);
  // The original ignores whatever follows. Free text may, but more counts would be lost.
  const std::optional<std::string_view> extra = NextContent(lines);
  if (extra && (ParseDecimal(*extra) || ParseEntry(*extra, "->"))) {
    lines.FailHere(
        "counts follow the last block; correct the number of branches, or if files were "
        "joined, add them with sample_merger instead");
  }
  return samples;
}

SampleCounts ResolveTextSamples(const TextSamples& samples, const ElfFile& elf) {
  constexpr uint64_t kPageSize = 4096;
  const ElfAddress code_page =
      std::ranges::find_if(elf.segments(), &ElfSegment::executable)->addresses.begin / kPageSize *
      kPageSize;
  const auto resolve = [&](uint64_t offset) {
    if (samples.from_llvm_profgen)
      return elf.OffsetOf(code_page + offset) ? code_page + offset : kExternalAddress;
    return offset == 0 ? kExternalAddress : elf.AddressOf(offset).value_or(kExternalAddress);
  };
  SampleCounts counts;
  for (RangeCount range : samples.counts.ranges) {
    range.first = resolve(range.first);
    range.last = resolve(range.last);
    if (range.first != kExternalAddress && range.last != kExternalAddress)
      counts.ranges.push_back(range);
  }
  for (BranchCount branch : samples.counts.branches) {
    branch.from = resolve(branch.from);
    branch.to = resolve(branch.to);
    if (branch.from != kExternalAddress || branch.to != kExternalAddress)
      counts.branches.push_back(branch);
  }
  for (HitCount hit : samples.counts.hits) {
    hit.address = resolve(hit.address);
    if (hit.address != kExternalAddress) counts.hits.push_back(hit);
  }
  for (ValueCount value : samples.counts.values) {
    value.address = resolve(value.address);
    if (value.address != kExternalAddress) counts.values.push_back(value);
  }
  counts.Normalize();
  return counts;
}

std::string SerializeTextSamples(const SampleCounts& counts, const SampleSources& sources,
                                 const ElfFile& elf, const SampleWeights& weights) {
  const auto offset = [&](ElfAddress address) { return Hex(elf.OffsetOf(address).value_or(0)); };
  std::string out = StrCat(counts.ranges.size(), '\n');
  for (const RangeCount& range : counts.ranges) {
    StrAppend(out, offset(range.first), '-', offset(range.last), ':', range.count, '\n');
  }
  StrAppend(out, counts.hits.size(), '\n');
  for (const HitCount& hit : counts.hits) StrAppend(out, offset(hit.address), ':', hit.count, '\n');

  std::string trailer = StrCat(kTrailerStart, '\n');
  if (!elf.build_id().empty()) StrAppend(trailer, "#! build_id ", elf.build_id(), '\n');
  for (const uint64_t source : sources) StrAppend(trailer, "#! source ", Hex(source), '\n');
  trailer += WeightLine("branch_weight", weights.branches);
  trailer += WeightLine("sample_weight", weights.hits);
  StrAppend(out, counts.branches.size(), '\n');
  for (const BranchCount& branch : counts.branches) {
    const std::string ends = StrCat(offset(branch.from), "->", offset(branch.to), ':');
    StrAppend(out, ends, branch.count, '\n');
    if (branch.mispredicted > 0)
      StrAppend(trailer, "#! mispredicted ", ends, branch.mispredicted, '\n');
    if (branch.unfollowed > 0) StrAppend(trailer, "#! unfollowed ", ends, branch.unfollowed, '\n');
  }
  for (const auto& [address, kind, value, count] : counts.values) {
    StrAppend(trailer, "#! ", kValueKeys[static_cast<size_t>(kind)], ' ', offset(address), '=',
              Hex(value), ':', count, '\n');
  }
  return StrCat(out, trailer, kTrailerEnd, '\n');
}

}  // namespace fdo
