#include "samples/first_runs.h"

#include <llvm/ADT/DenseMap.h>

#include "samples/flat_counter.h"

namespace fdo {

class FirstRunLog::Counter : public SampleCounter {
 public:
  Counter(const CodeSpace& code, FirstRunLog& log)
      : code_(code), log_(log), flat_(MakeFlatCounter(code)) {}

  bool Add(const Sample& sample) override {
    Moment moment{sample.time};
    See(sample.ip, moment);
    for (const Branch& branch : sample.branches) {
      --moment.step;
      See(branch.to, moment);
    }
    --moment.step;
    if (!sample.branches.empty()) See(sample.branches.back().from, moment);
    return flat_->Add(sample);
  }

  std::vector<SampleCounts> Finish() override {
    std::vector<SampleCounts> counts = flat_->Finish();
    const std::scoped_lock lock(log_.mutex_);
    for (const auto& [offset, moment] : first_) {
      const CodeSpace::Place place = code_.Locate(offset);
      log_.by_binary_[place.binary].push_back({place.address, moment});
    }
    return counts;
  }

 private:
  // Each processor has a buffer of its own, so samples do not come in order of time.
  void See(CodeOffset offset, Moment moment) {
    if (!IsInside(offset)) return;
    Moment& first = first_.try_emplace(offset, moment).first->second;
    if (moment < first) first = moment;
  }

  const CodeSpace& code_;
  FirstRunLog& log_;
  std::unique_ptr<SampleCounter> flat_;
  llvm::DenseMap<CodeOffset, Moment> first_;
};

CounterFactory FirstRunLog::factory() {
  return [this](const CodeSpace& code) { return std::make_unique<Counter>(code, *this); };
}

}  // namespace fdo
