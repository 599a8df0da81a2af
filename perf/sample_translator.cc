#include "perf/sample_translator.h"

#include <algorithm>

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
  return IsKernelAddress(address) ? kOutsideInKernel : kOutside;
}

template <class Translation>
size_t TranslateStack(const RawSample& sample, Branch* out, Translation translate) {
  constexpr size_t kPrefetchDistance = 2048;
  const RawSample local = sample;  // Stores through `out` cannot alias this one.
  const Branch* begin = out;
  for (size_t i = RepeatsNewestEntry(local) ? 1 : 0; i < local.branch_count(); ++i) {
    const auto entry = reinterpret_cast<uintptr_t>(local.branches.data()) + i * RawBranch::kSize;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the end of the file.
    __builtin_prefetch(reinterpret_cast<const void*>(entry + kPrefetchDistance));
    const RawBranch raw = local.branch(i);
    if (raw.wrong_path()) [[unlikely]]
      continue;
    *out++ = {translate(raw.from), translate(raw.to), raw.mispredicted()};
  }
  return out - begin;
}

}  // namespace

void SampleTranslator::SwitchTo(const RawSample& sample) {
  pid_ = sample.pid;
  process_ = spaces_.Find(pid_, sample.time);
  if (!kernel_.Holds(sample.time)) kernel_ = spaces_.Find(kKernelPid, sample.time);
  largest_ = {};
  for (const Windows* windows : {process_.windows, kernel_.windows}) {
    for (const Window& window : *windows) {
      if (window.size > largest_.size) largest_ = window;
    }
  }
  has_other_windows_ = process_.windows->size() + kernel_.windows->size() > 1;
}

CodeOffset SampleTranslator::Translate(RuntimeAddress address) const {
  if (address - largest_.start < largest_.size) return largest_.code + (address - largest_.start);
  for (const Windows* windows : {process_.windows, kernel_.windows}) {
    const auto after = std::ranges::upper_bound(*windows, address, {}, &Window::start);
    if (after != windows->begin() && address - after[-1].start < after[-1].size) {
      return after[-1].code + (address - after[-1].start);
    }
  }
  return OutsideAt(address);
}

std::span<const Branch> SampleTranslator::TranslateBranches(const RawSample& sample) {
  if (branches_.size() < sample.branch_count()) branches_.resize(sample.branch_count());
  if (has_other_windows_) {
    return {branches_.data(),
            TranslateStack(sample, branches_.data(),
                           [this](RuntimeAddress address) { return Translate(address); })};
  }
  // The usual case needs no search, and no branch that the CPU could mispredict.
  return {branches_.data(),
          TranslateStack(sample, branches_.data(), [window = largest_](RuntimeAddress address) {
            const uint64_t offset = address - window.start;
            const CodeOffset inside = -static_cast<CodeOffset>(offset < window.size);
            return (static_cast<CodeOffset>(window.code + offset) & inside) |
                   (OutsideAt(address) & ~inside);
          })};
}

std::span<const CodeOffset> SampleTranslator::TranslateCallChain(const RawSample& sample) {
  call_chain_.clear();
  for (size_t i = 0; i < sample.frame_count(); ++i) {
    if (sample.frame(i) < kFirstContextMarker) call_chain_.push_back(Translate(sample.frame(i)));
  }
  return call_chain_;
}

}  // namespace fdo
