#include "formats/gcov_writer.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/parallel.h"
#include "formats/packed.h"
#include "model/summary.h"
#include "model/walk.h"

namespace fdo {
namespace {

// Says how many of the largest counts make up a share of their sum.
class HottestCounts {
 public:
  struct Prefix {
    Count smallest = 0;
    size_t size = 0;
  };

  explicit HottestCounts(std::vector<Count> counts) : counts_(std::move(counts)) {
    const auto zeros = std::ranges::partition(counts_, [](Count count) { return count != 0; });
    std::sort(counts_.begin(), zeros.begin(), std::greater());
    for (const Count count : counts_) sums_.push_back(SaturatingAdd(total(), count));
  }

  Count total() const { return sums_.empty() ? 0 : sums_.back(); }
  Count largest() const { return counts_.empty() ? 0 : counts_.front(); }
  size_t size() const { return counts_.size(); }

  Prefix Covering(uint32_t parts, uint32_t whole) const {
    if (counts_.empty()) return {};
    const Count wanted = total() / whole * parts + total() % whole * parts / whole;
    const size_t last = std::ranges::lower_bound(sums_, wanted) - sums_.begin();
    return {counts_[last], last + 1};
  }

 private:
  std::vector<Count> counts_;
  std::vector<Count> sums_;
};

class FieldWriter {
 protected:
  void U32(uint32_t value) { compact_ ? U64(value) : AppendInteger(out_, value); }
  void U64(uint64_t value) { compact_ ? AppendUleb128(out_, value) : AppendInteger(out_, value); }
  void Counter(Count count) { U64(std::min(count, kMaxGcovCount)); }

  std::string out_;
  bool compact_ = false;  // Numbers are ULEB128, and instances have heads.
};

// One top-level function, with gaps for the indices of its names.
class FunctionWriter : FieldWriter {
 public:
  void Write(Name name, const FunctionProfile& function, GcovVersion version, bool compact) {
    compact_ = compact;
    ignores_zeros_ = version == GcovVersion::k3;
    Counter(function.head);
    if (version == GcovVersion::k3) U64(function.timestamp);
    WriteBody(name, function);
  }

  // `own` is the index of the function's own name.
  template <class IndexOf>
  const std::string& WithNames(uint32_t own, IndexOf index_of) {
    for (const auto& [offset, name] : gaps_) {
      const uint32_t index = offset == gaps_[0].first ? own : index_of(name);
      for (size_t i = 0; i < 4; ++i) out_[offset + i] = static_cast<char>(index >> 8 * i);
    }
    return out_;
  }

  std::vector<Count> counts;

 private:
  using Position = decltype(FunctionProfile::body)::const_iterator;

  void NameGap(Name name) {
    gaps_.emplace_back(out_.size(), name);
    AppendInteger(out_, uint32_t{0});
  }

  void Key(Location location) {
    if (location.offset > kGcovKeyFieldMask || location.discriminator > kGcovKeyFieldMask) {
      Fail("the location ", location.offset, '.', location.discriminator,
           " does not fit a gcov profile; write one of LLVM's formats");
    }
    U32(location.offset << 16 | location.discriminator);
  }

  void WriteBody(Name name, const FunctionProfile& function) {
    const auto is_named = [](const auto& entry) { return !entry.first.callee.empty(); };
    NameGap(name);
    size_t records = function.body.size();
    for (const auto& position : function.body) records += NeedsOne(function, &position) ? 1 : 0;
    U32(records);
    U32(std::ranges::count_if(function.inlinees, is_named));
    WritePositions(function);
    for (const auto& entry : function.inlinees) {
      if (!is_named(entry)) continue;
      Key(entry.first.location);
      if (compact_) Counter(entry.second.head);
      WriteBody(entry.first.callee, entry.second);
    }
  }

  // GCC 12 and older ignore discriminators and keep a line's last record, so the hottest goes last.
  void WritePositions(const FunctionProfile& function) {
    positions_.clear();
    for (const auto& position : function.body) positions_.push_back(&position);
    std::ranges::sort(positions_, {}, [](const auto* position) {
      return std::tuple(position->first.offset, position->second.count, position->first);
    });
    for (const auto* position : positions_) {
      WritePosition(position->first, position->second);
      if (NeedsOne(function, position)) WritePosition(position->first, {.count = 1});
    }
  }

  // GCC 16 takes a count of 0 for unknown, and guesses the branch that leads there. So a 0 after
  // code that ran often is followed by a record of 1, which GCC keeps and our reader drops.
  bool NeedsOne(const FunctionProfile& function, Position position) const {
    constexpr Count kOften = 16;
    return ignores_zeros_ && position->second.count == 0 && position != function.body.begin() &&
           position[-1].second.count >= kOften;
  }

  void WritePosition(Location location, const LocationCounts& position) {
    Key(location);
    U32(position.call_targets.size() - (position.call_targets.contains(Name()) ? 1 : 0));
    Counter(position.count);
    if (!compact_) counts.push_back(std::min(position.count, kMaxGcovCount));
    for (const auto& [target, calls] : position.call_targets) {
      if (target.empty()) continue;
      U32(kGcovCallTargetKind);
      NameGap(target);
      if (!compact_) U32(0);  // Here the index has 64 bits.
      Counter(calls);
    }
  }

  std::vector<std::pair<size_t, Name>> gaps_;
  std::vector<Position> positions_;
  bool ignores_zeros_ = false;
};

class GcovWriter : FieldWriter {
 public:
  GcovWriter(const SourceProfile& profile, GcovVersion version)
      : profile_(profile), version_(version) {}

  std::string Write(const GcovWriteOptions& options) && {
    NameIndex(Name());  // GCC takes index 0 for "no name".
    if (version_ == GcovVersion::k3) IndexNamesWithFiles();
    // The sections that come first describe this one.
    Section(kGcovFunctionsTag, [&] { WriteFunctions(profile_, options.jobs); });
    const std::string functions = std::exchange(out_, "");
    if (options.fit != nullptr) WriteUnfitted(*options.unfitted, *options.fit, options.jobs);
    const std::string own_sections = std::exchange(out_, "");
    const HottestCounts counts(std::move(counts_));

    U32(kGcovMagic);
    U32(static_cast<uint32_t>(version_));
    // LLVM, which reads the legacy version, wants a 0.
    U32(options.from_plain_samples && version_ != GcovVersion::kLegacy ? kGcovPlainSamplesMark : 0);
    if (version_ == GcovVersion::k3) WriteSummary(counts);
    Section(kGcovNamesTag, [&] { WriteNames(); });
    out_ += functions;
    Section(kGcovModulesTag, [&] { WriteModules(); });
    Section(kGcovWorkingSetTag, [&] { WriteWorkingSet(counts); });
    return std::move(out_ += own_sections);
  }

 private:
  void String(std::string_view text) {
    const size_t unit = HasWordStrings(version_) ? 4 : 1;
    const size_t units = text.size() / unit + 1;
    U32(units);
    out_ += text;
    out_.append(units * unit - text.size(), '\0');
  }

  void Section(uint32_t tag, const std::function<void()>& write_contents) {
    U32(tag);
    U32(0);
    const size_t begin = out_.size();
    write_contents();
    std::string words;
    AppendInteger<uint32_t>(words, (out_.size() - begin + 3) / 4);
    out_.replace(begin - words.size(), words.size(), words);
  }

  uint32_t NameIndex(Name name) {
    const auto [entry, added] = name_indices_.try_emplace(name, names_.size());
    if (added) names_.emplace_back(name, kGcovNoFile);
    return entry->second;
  }

  // GCC gives all entries of one spelling the file of the last, and finds only the last file of
  // each base name. Where that would lose counts, a last entry with no file makes it add them up.
  void IndexNamesWithFiles() {
    std::unordered_map<Name, size_t> namesakes;
    std::unordered_map<std::string_view, size_t> paths_of_base;
    std::unordered_map<Name, uint32_t> file_indices;
    for (const auto& [context, function] : profile_.functions) {
      ++namesakes[context.function];
      if (context.file.empty() || context.function.empty()) continue;
      const auto [file, is_new] = file_indices.try_emplace(context.file, files_.size());
      if (is_new) {
        files_.push_back(context.file);
        ++paths_of_base[BaseName(context.file)];
      }
      filed_indices_[&context] = names_.size();
      names_.emplace_back(context.function, file->second);
    }
    for (size_t i = 1, filed = names_.size(); i < filed; ++i) {
      const auto [name, file] = names_[i];
      if (namesakes[name] == 1 && paths_of_base[BaseName(files_[file])] == 1)
        name_indices_[name] = i;
      NameIndex(name);
    }
  }

  size_t FunctionCount() const {
    return profile_.functions.size() - profile_.functions.count({""});
  }

  void WriteSummary(const HottestCounts& counts) {
    Count largest_head = 0;
    for (const auto& entry : profile_.functions)
      largest_head = std::max(largest_head, entry.second.head);
    U32(kGcovSummaryTag);
    Counter(counts.total());
    Counter(counts.largest());
    Counter(largest_head);
    U64(counts.size());
    U64(FunctionCount());
    static_assert(kStandardCutoffs.size() <= 16, "GCC 16 has room for no more");
    U64(kStandardCutoffs.size());
    for (const uint32_t cutoff : kStandardCutoffs) {
      const HottestCounts::Prefix prefix = counts.Covering(cutoff, 1'000'000);
      U32(cutoff);
      Counter(prefix.smallest);
      U64(prefix.size);
    }
  }

  // A name with no file matches in any file, and one with the wrong file silently matches nothing.
  void WriteNames() {
    if (version_ == GcovVersion::k3) U32(files_.size());
    for (const Name file : files_) String(file);
    U32(names_.size());
    for (const auto& [name, file] : names_) {
      String(name);
      if (version_ == GcovVersion::k3) U32(file);
    }
  }

  void WriteFunctions(const SourceProfile& profile, int jobs) {
    auto functions = ListEntries(profile.functions);
    std::erase_if(functions, [](const auto* entry) { return entry->first.function.empty(); });
    std::vector<FunctionWriter> writers(functions.size());
    ParallelFor(jobs, functions.size(), [&](size_t i, int) {
      writers[i].Write(functions[i]->first.function, functions[i]->second, version_, compact_);
    });
    U32(functions.size());
    for (size_t i = 0; i < functions.size(); ++i) {
      const FunctionContext& context = functions[i]->first;
      const auto filed = filed_indices_.find(&context);
      const uint32_t own =
          filed == filed_indices_.end() ? NameIndex(context.function) : filed->second;
      FunctionWriter& writer = writers[i];
      out_ += writer.WithNames(own, [&](Name name) { return NameIndex(name); });
      counts_.insert(counts_.end(), writer.counts.begin(), writer.counts.end());
    }
  }

  void WriteUnfitted(const SourceProfile& profile, const GccFit& fit, int jobs) {
    U32(kGcovUnfittedTag);
    compact_ = true;
    const Count flags =
        (fit.repeats ? kGcovFitRepeats : 0) | (fit.raises_zeros ? kGcovFitRaisesZeros : 0);
    for (const uint64_t field : {Count{fit.major}, flags, fit.least_total}) U64(field);
    WriteFunctions(profile, jobs);
    std::vector<uint32_t> ambiguous;
    std::vector<uint32_t> unified;
    for (uint32_t i = 0; i < names_.size(); ++i) {
      if (fit.ambiguous.contains(names_[i].first)) ambiguous.push_back(i);
      const auto found = fit.unified.find(names_[i].first);
      if (found == fit.unified.end() || !name_indices_.contains(found->second)) continue;
      unified.insert(unified.end(), {i, name_indices_[found->second]});
    }
    U32(ambiguous.size());
    for (const uint32_t index : ambiguous) U32(index);
    U32(unified.size() / 2);
    for (const uint32_t index : unified) U32(index);
    compact_ = false;
  }

  // Any module stops the compilers that read the other versions with an internal error.
  void WriteModules() {
    if (version_ != GcovVersion::kLegacy) return U32(0);
    U32(profile_.modules.size());
    for (const auto& [name, module] : profile_.modules) {
      String(name);
      U32(module.exported ? 1 : 0);
      U32(module.language);
      U32(module.memory_kb);
      U32(module.auxiliaries.size());
      for (const auto& options : module.options) U32(options.size());
      for (const std::string& auxiliary : module.auxiliaries) String(auxiliary);
      for (const auto& options : module.options) {
        for (const std::string& option : options) String(option);
      }
    }
  }

  void WriteWorkingSet(const HottestCounts& counts) {
    for (uint32_t i = 1; i <= kGcovWorkingSetEntries; ++i) {
      const HottestCounts::Prefix prefix = counts.Covering(i, kGcovWorkingSetEntries + 1);
      U32(prefix.size);
      Counter(prefix.smallest);
    }
  }

  const SourceProfile& profile_;
  GcovVersion version_;
  std::vector<Name> files_;
  std::vector<std::pair<Name, uint32_t>> names_;  // Each with the index of its file.
  std::unordered_map<const FunctionContext*, uint32_t> filed_indices_;
  std::unordered_map<Name, uint32_t> name_indices_;
  std::vector<Count> counts_;
};

void RefuseLlvmOnlyKinds(const ProfileTraits& traits) {
  const char* kind = traits.probe_based         ? "pseudo probes"
                     : traits.context_sensitive ? "calling contexts"
                     : traits.md5_names         ? "hashed names"
                                                : nullptr;
  if (kind == nullptr) return;
  Fail("a gcov profile cannot hold ", kind,
       "; write one of LLVM's formats, or convert the recording with create_gcov");
}

}  // namespace

std::string SerializeGcov(const SourceProfile& profile, GcovVersion version,
                          const GcovWriteOptions& options) {
  RefuseLlvmOnlyKinds(profile.traits);
  return GcovWriter(profile, version).Write(options);
}

}  // namespace fdo
