#include "samples/flat_counter.h"

#include <algorithm>

#include "samples/count_table.h"
#include "samples/trace_counts.h"

namespace fdo {
namespace {

class FlatCounter : public SampleCounter {
 public:
  explicit FlatCounter(const CodeSpace& code) : code_(code) {
    for (size_t i = 0; i < code.binaries().size(); ++i) is_kernel_.push_back(code.IsKernelCode(i));
  }

  bool takes_unread_branches() const override { return true; }

  bool Add(const Sample& sample) override {
    if (IsInside(sample.ip)) hits_.Add({sample.ip, 0}, sample.ip_weight);
    for (const auto& [at, kind, value, count] : sample.values) {
      values_.Add({uint64_t{at} << 32 | value, static_cast<uint8_t>(kind)},
                  SaturatingMultiply(count, sample.branch_weight));
    }
    if (sample.unread_branches != nullptr)
      return sample.unread_branches->AddTo(traces_, sample.branch_weight);
    traces_.AddStack(sample.branches.size(), sample.branch_weight, [&](auto visit) {
      for (const Branch& branch : sample.branches) visit(branch);
    });
    return std::ranges::any_of(sample.branches, [](const Branch& branch) {
      return IsInside(branch.from) || IsInside(branch.to);
    });
  }

  std::vector<SampleCounts> Finish() override {
    std::vector<SampleCounts> counts(code_.binaries().size());
    hits_.ForEach([&](CountTable::Key key, Count count) {
      const CodeSpace::Place place = code_.Locate(key.wide);
      counts[place.binary].hits.push_back({place.address, count});
    });
    values_.ForEach([&](CountTable::Key key, Count count) {
      const CodeSpace::Place place = code_.Locate(key.wide >> 32);
      counts[place.binary].values.push_back({place.address, static_cast<ValueKind>(key.narrow),
                                             static_cast<uint32_t>(key.wide), count});
    });
    traces_.ForEach([&](const Trace& trace, Count count) { AddTrace(trace, count, counts); });
    for (SampleCounts& binary : counts) binary.Normalize();
    return counts;
  }

 private:
  ElfAddress AddressIn(size_t binary, CodeOffset offset) const {
    if (!IsInside(offset)) return kExternalAddress;
    const CodeSpace::Place place = code_.Locate(offset);
    return place.binary == binary ? place.address : kExternalAddress;
  }

  // A return from an interrupt may land on a function's first instruction, and is no call.
  bool CrossesIntoKernel(size_t binary, CodeOffset other_end) const {
    if (is_kernel_[binary]) return false;
    return IsInside(other_end) ? is_kernel_[code_.Locate(other_end).binary]
                               : other_end == kOutsideInKernel;
  }

  void AddTrace(const Trace& trace, Count count, std::vector<SampleCounts>& counts) const {
    const Branch& branch = trace.branch;
    const Count mispredicted = branch.mispredicted ? count : 0;
    if (IsInside(branch.to)) {
      const auto [binary, to] = code_.Locate(branch.to);
      const ElfAddress last = AddressIn(binary, trace.range_end);
      if (last != kExternalAddress) counts[binary].ranges.push_back({to, last, count});
      if (!CrossesIntoKernel(binary, branch.from)) {
        counts[binary].branches.push_back({AddressIn(binary, branch.from), to, count, mispredicted,
                                           last == kExternalAddress ? count : 0});
      }
    }
    if (IsInside(branch.from)) {
      const auto [binary, from] = code_.Locate(branch.from);
      if (AddressIn(binary, branch.to) == kExternalAddress &&
          !CrossesIntoKernel(binary, branch.to)) {
        counts[binary].branches.push_back({from, kExternalAddress, count, mispredicted, count});
      }
    }
  }

  const CodeSpace& code_;
  std::vector<bool> is_kernel_;
  TraceCounts traces_;
  CountTable hits_;
  CountTable values_;
};

}  // namespace

std::unique_ptr<SampleCounter> MakeFlatCounter(const CodeSpace& code) {
  return std::make_unique<FlatCounter>(code);
}

}  // namespace fdo
