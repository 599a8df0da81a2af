#include "perf/sample_translator.h"

#include <algorithm>

#include "samples/trace_counts.h"

namespace fdo {
namespace {

// Entries of a call chain from here up only mark where its kernel and user parts start.
constexpr RuntimeAddress kFirstContextMarker = -4095;

// Some Intel CPUs record the newest branch twice. Only a loop can really repeat a branch with no
// other in between, and that needs a short way back.
bool RepeatsNewestEntry(const RawSample& sample) {
  constexpr uint64_t kLongestStraightLoop = 1 << 16;
  if (sample.branch_count() < 2) return false;
  const RawBranch newest = sample.branch(0);
  const RawBranch next = sample.branch(1);
  return newest.from - newest.to > kLongestStraightLoop && newest.from == next.from &&
         newest.to == next.to;
}

CodeOffset OutsideAt(RuntimeAddress address) {
  static_assert(kOutsideInKernel == kOutside - 1);
  return kOutside - static_cast<CodeOffset>(IsKernelAddress(address));
}

template <class Translation, class Visit>
void TranslateStack(const RawSample& sample, Translation translate, Visit visit) {
  constexpr size_t kPrefetchDistance = 2048;
  const RawSample local = sample;  // The visitor's stores cannot alias this one.
  for (size_t i = RepeatsNewestEntry(local) ? 1 : 0; i < local.branch_count(); ++i) {
    const auto entry = reinterpret_cast<uintptr_t>(local.branches.data()) + i * RawBranch::kSize;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the end of the file.
    __builtin_prefetch(reinterpret_cast<const void*>(entry + kPrefetchDistance));
    const RawBranch raw = local.branch(i);
    if (raw.wrong_path()) [[unlikely]]
      continue;
    visit(Branch{translate(raw.from), translate(raw.to), raw.mispredicted()});
  }
}

}  // namespace

void SampleTranslator::SwitchTo(const RawSample& sample) {
  pid_ = sample.pid;
  process_ = spaces_.Find(pid_, sample.time);
  if (!kernel_.Holds(sample.time)) kernel_ = spaces_.Find(kKernelPid, sample.time);
  const AddressMaps& maps = spaces_.maps();
  largest_ = {};
  for (const Windows windows : {process_.windows, kernel_.windows}) {
    const auto& [range, to_code] = maps.Largest(windows);
    if (range.size() <= largest_.size) continue;
    largest_ = {range.begin, range.size(), static_cast<CodeOffset>(range.begin + to_code)};
  }
  has_other_windows_ = maps.Size(process_.windows) + maps.Size(kernel_.windows) > 1;
}

CodeOffset SampleTranslator::Translate(RuntimeAddress address) const {
  if (address - largest_.start < largest_.size) return largest_.code + (address - largest_.start);
  for (const Windows windows : {process_.windows, kernel_.windows}) {
    if (const auto* window = spaces_.maps().Find(windows, address)) return address + window->value;
  }
  return OutsideAt(address);
}

template <class Visit>
void SampleTranslator::ForEachBranch(const RawSample& sample, Visit visit) const {
  if (has_other_windows_) {
    return TranslateStack(
        sample, [this](RuntimeAddress address) { return Translate(address); }, visit);
  }
  // The usual case needs no search, and no branch that the CPU could mispredict.
  const auto translate = [window = largest_](RuntimeAddress address) {
    const auto inside = static_cast<CodeOffset>(address + (window.code - window.start));
    const CodeOffset outside = OutsideAt(address);
    return __builtin_expect_with_probability(address - window.start < window.size, 1, 0.5)
               ? inside
               : outside;
  };
  TranslateStack(sample, translate, visit);
}

std::span<const Branch> SampleTranslator::TranslateBranches(const RawSample& sample) {
  if (branches_.size() < sample.branch_count()) branches_.resize(sample.branch_count());
  Branch* out = branches_.data();
  ForEachBranch(sample, [&](Branch branch) { *out++ = branch; });
  return {branches_.data(), out};
}

// Inlining everything keeps the loop's state in registers.
[[gnu::flatten]] bool SampleTranslator::CountBranches(const RawSample& sample, Count weight,
                                                      TraceCounts& traces) const {
  if (weight == 1 && !has_other_windows_ && !RepeatsNewestEntry(sample)) {
    if (const auto touched = CountStackWithVectors(sample.branches, largest_, traces))
      return *touched;
  }
  traces.AddStack(sample.branch_count(), weight, [&](auto visit) { ForEachBranch(sample, visit); });
  for (size_t i = 0; i < sample.branch_count(); ++i) {
    const RawBranch raw = sample.branch(i);
    if (raw.wrong_path()) continue;
    if (IsInside(Translate(raw.from)) || IsInside(Translate(raw.to))) return true;
  }
  return false;
}

std::span<const CodeOffset> SampleTranslator::TranslateCallChain(const RawSample& sample) {
  call_chain_.clear();
  for (size_t i = 0; i < sample.frame_count(); ++i) {
    if (sample.frame(i) < kFirstContextMarker) call_chain_.push_back(Translate(sample.frame(i)));
  }
  return call_chain_;
}

std::span<const SampledValue> SampleTranslator::TranslateValues(const RawSample& sample) {
  values_.clear();
  for (size_t i = 0; i < sample.value_count(); ++i) {
    const auto [address, value, kind, count] = sample.value(i);
    const CodeOffset at = Translate(address);
    if (IsInside(at) && static_cast<uint8_t>(kind) < kValueKinds && count > 0) {
      values_.push_back({at, kind, std::min(value, kOtherValue), count});
    }
  }
  return values_;
}

}  // namespace fdo
