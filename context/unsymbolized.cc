#include "context/unsymbolized.h"

#include <algorithm>
#include <map>

#include "base/line_reader.h"
#include "code/disassembler.h"
#include "code/execution_counts.h"
#include "samples/text_samples.h"

namespace fdo {
namespace {

// The address that the form gives to all code outside the binary.
constexpr ElfAddress kOutsideMark = 1;

std::vector<std::string_view> SplitFrames(std::string_view heading) {
  std::vector<std::string_view> frames;
  for (size_t end = 0; (end = heading.find(" @ ")) != std::string_view::npos;) {
    frames.push_back(Trim(heading.substr(0, end)));
    heading.remove_prefix(end + 3);
  }
  frames.push_back(Trim(heading));
  return frames;
}

// "NAME:OFFSET" or "NAME:OFFSET.DISCRIMINATOR".
std::optional<CallerFrame> ParseCaller(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> numbers = Split(text.substr(colon + 1), '.');
  const std::optional<uint64_t> offset = ParseDecimal(numbers[0]);
  const std::optional<uint64_t> discriminator = ParseDecimal(numbers.size() > 1 ? numbers[1] : "0");
  if (numbers.size() > 2 || !offset || *offset > UINT16_MAX || !discriminator ||
      *discriminator > UINT32_MAX) {
    return std::nullopt;
  }
  return CallerFrame{std::string(text.substr(0, colon)),
                     {static_cast<uint32_t>(*offset), static_cast<uint32_t>(*discriminator)}};
}

class UnsymbolizedParser {
 public:
  UnsymbolizedParser(std::string_view text, const std::string& path, const ElfFile& elf,
                     ElfAddress base, ContextSamples& samples)
      : lines_(text, path), elf_(elf), base_(base), samples_(samples) {}

  SampleCounts Parse() && {
    const std::optional<std::string_view> first = LineReader(lines_).Next();
    if (!first || !Trim(*first).starts_with('[')) {
      ParseCounts(kRootContext);
      const std::optional<std::string_view> extra = lines_.Next();
      if (extra && ParseDecimal(Trim(*extra))) {
        lines_.FailHere("a third block follows; name a text sample file with --profile instead");
      }
      if (extra && Trim(*extra).starts_with('[')) {
        lines_.FailHere("contexts follow counts that have none; convert the two parts apart");
      }
      if (extra && Trim(*extra).find("->") != std::string_view::npos) {
        lines_.FailHere("counts follow the last block; correct the number of branches");
      }
    } else {
      samples_.has_contexts = true;
      while (const std::optional<std::string_view> line = lines_.Next()) {
        ParseCounts(ParseHeading(Trim(*line)));
      }
    }
    counts_.Normalize();
    return std::move(counts_);
  }

 private:
  ElfAddress Resolve(uint64_t offset) const {
    const ElfAddress address = base_ + offset;
    return address != kOutsideMark && elf_.OffsetOf(address) ? address : kExternalAddress;
  }

  void ParseCounts(ContextId context) {
    for (const TextEntry& entry : ParseTextBlock(lines_, "ranges", "-")) {
      const RangeCount range{Resolve(entry.first), Resolve(entry.second), entry.count, context};
      if (range.first != kExternalAddress && range.last != kExternalAddress) {
        counts_.ranges.push_back(range);
      }
    }
    for (const TextEntry& entry : ParseTextBlock(lines_, "branches", "->")) {
      const ElfAddress to = Resolve(entry.second);
      if (to == kExternalAddress) continue;
      counts_.branches.push_back({Resolve(entry.first), to, entry.count, 0, 0, context});
    }
  }

  ContextId ParseHeading(std::string_view line) {
    if (!line.starts_with('[') || !line.ends_with(']')) FailHeading(line);
    const std::vector<std::string_view> frames = SplitFrames(line.substr(1, line.size() - 2));
    if (frames.size() == 1 && frames[0].empty()) return kRootContext;
    if (frames.size() > kMaxContextDepth + 2) {
      lines_.FailHere("the context has more than ", kMaxContextDepth,
                      " callers, which is the limit; write it with --csprof_max_context_depth");
    }
    const bool has_addresses = frames[0].starts_with("0x");
    if (has_addresses ? !samples_.named.empty() : samples_.tree.size() > 1) {
      lines_.FailHere("contexts of addresses and of names are mixed; convert them apart");
    }
    return has_addresses ? AddCalls(frames, line) : AddNames(frames, line);
  }

  ContextId AddCalls(const std::vector<std::string_view>& frames, std::string_view line) {
    ContextId context = kRootContext;
    for (const std::string_view frame : frames) {
      const std::optional<uint64_t> offset = ParseHex(frame);
      if (!offset) FailHeading(line);
      const ElfAddress call = Resolve(*offset);
      context = call == kExternalAddress ? kRootContext : samples_.tree.Push(context, call);
    }
    return context;
  }

  ContextId AddNames(const std::vector<std::string_view>& frames, std::string_view line) {
    FunctionContext context{std::string(frames.back())};
    if (context.function.empty() || ParseCaller(context.function)) FailHeading(line);
    for (size_t i = 0; i + 1 < frames.size(); ++i) {
      std::optional<CallerFrame> caller = ParseCaller(frames[i]);
      if (!caller) FailHeading(line);
      context.callers.push_back(*caller);
    }
    if (samples_.named.empty()) samples_.named.emplace_back();
    samples_.named.push_back(std::move(context));
    return samples_.named.size() - 1;
  }

  [[noreturn]] void FailHeading(std::string_view line) const {
    lines_.FailHere("expected [CALLER:LINE @ FUNCTION] or [0xCALL @ 0xCALL], not ", Quote(line),
                    "; correct it or the number of branches above");
  }

  LineReader lines_;
  const ElfFile& elf_;
  ElfAddress base_;
  ContextSamples& samples_;
  SampleCounts counts_;
};

// How many of the branches start at an instruction that can branch.
size_t CountPossibleBranches(std::string_view text, const std::string& path, const ElfFile& elf,
                             ElfAddress base) {
  ContextSamples unused{ContextTree(0)};
  const Disassembler disassembler(elf.architecture());
  return std::ranges::count_if(
      UnsymbolizedParser(text, path, elf, base, unused).Parse().branches,
      [&](const BranchCount& branch) {
        const std::string_view code = elf.BytesAt({branch.from, kExternalAddress});
        const Flow flow = code.empty() ? Flow::kNext : disassembler.Decode(code, branch.from).flow;
        return flow > Flow::kNext && flow < Flow::kTrap;
      });
}

// The first release of fdo-tools counted from a first segment on page 0. The code shows which it
// is.
ElfAddress BaseOfText(std::string_view text, const std::string& path, const ElfFile& elf,
                      AddressBase kind) {
  const ElfAddress base = BaseAddress(elf, kind);
  if (kind != AddressBase::kFirstSegment || elf.segments()[0].addresses.begin >= base) return base;
  return CountPossibleBranches(text, path, elf, 0) > CountPossibleBranches(text, path, elf, base)
             ? 0
             : base;
}

using Block = std::map<std::pair<ElfAddress, ElfAddress>, Count>;

void AppendBlock(const Block& block, std::string_view arrow, std::string_view indent,
                 ElfAddress base, std::string& out) {
  StrAppend(out, indent, block.size(), '\n');
  for (const auto& [ends, count] : block) {
    StrAppend(out, indent, Hex(ends.first - base), arrow, Hex(ends.second - base), ':', count,
              '\n');
  }
}

}  // namespace

ElfAddress BaseAddress(const ElfFile& elf, AddressBase base) {
  constexpr uint64_t kPageSize = 4096;
  if (base == AddressBase::kZero) return 0;
  const auto segment = std::ranges::find_if(elf.segments(), [&](const ElfSegment& candidate) {
    // llvm-profgen passes over a first segment on page 0, as a PIE has it.
    return base == AddressBase::kFirstSegment ? candidate.addresses.begin >= kPageSize
                                              : candidate.executable;
  });
  return segment == elf.segments().end() ? 0 : segment->addresses.begin / kPageSize * kPageSize;
}

bool LooksLikeUnsymbolizedContexts(std::string_view text) {
  LineReader lines(text.substr(0, 1 << 20), "");
  const std::string_view heading = Trim(lines.Next().value_or(""));
  return heading.starts_with('[') && heading.ends_with(']') &&
         ParseDecimal(Trim(lines.Next().value_or("")));
}

void AddUnsymbolized(std::string_view text, const std::string& path, const ElfFile& elf,
                     AddressBase base, ContextSamples& samples) {
  const SampleCounts counts =
      UnsymbolizedParser(text, path, elf, BaseOfText(text, path, elf, base), samples).Parse();
  if (counts.empty()) {
    Fail(path, ": has no counts in the code of ", elf.path(),
         "; check the binary, and give --use_offset and --use_first_loadable_segment_as_base as "
         "when it was written");
  }
  samples.counts.resize(1);
  samples.counts[0].Merge(counts);
}

std::string AddressHeading(const ContextTree& tree, ContextId context, ElfAddress base) {
  std::vector<std::string> calls;
  for (const uint64_t call : tree.Calls(context)) calls.push_back("0x" + Hex(call - base));
  std::ranges::reverse(calls);
  return Join(calls, " @ ");
}

std::string SerializeUnsymbolized(const SampleCounts& counts, const SampledCode& code,
                                  ElfAddress base,
                                  const std::function<std::string(ContextId)>& heading) {
  const RangeChecker checker(code);
  std::map<ContextId, std::pair<Block, Block>> by_id;
  for (const RangeCount& range : counts.ranges) {
    if (!checker.Check(range.first, range.last)) continue;
    AddTo(by_id[range.context].first[{range.first, range.last}], range.count);
  }
  for (const BranchCount& branch : counts.branches) {
    if (code.Find(branch.to) == nullptr) continue;
    const bool from_outside = code.Find(branch.from) == nullptr;
    Block& block = by_id[from_outside ? kRootContext : branch.context].second;
    AddTo(block[{from_outside ? kOutsideMark : branch.from, branch.to}], branch.count);
  }
  std::map<std::string, const std::pair<Block, Block>*> by_heading;
  for (const auto& [id, blocks] : by_id) by_heading[heading ? heading(id) : ""] = &blocks;
  std::string out;
  for (const auto& [text, blocks] : by_heading) {
    if (text.find('\n') != std::string::npos) {
      Fail("the unsymbolized form cannot hold the names in ", Quote(text),
           "; convert straight to --format=extbinary");
    }
    if (heading) StrAppend(out, '[', text, "]\n");
    AppendBlock(blocks->first, "-", heading ? "  " : "", base, out);
    AppendBlock(blocks->second, "->", heading ? "  " : "", base, out);
  }
  return out;
}

}  // namespace fdo
