#include "context/unwinder.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

#include "samples/count_table.h"
#include "samples/flat_counter.h"

namespace fdo {
namespace {

uint64_t Pair(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

// DenseMap's own hash of an integer ignores the high half.
struct PairKey : llvm::DenseMapInfo<uint64_t> {
  static unsigned getHashValue(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> 32; }
};
template <class Value>
using PairMap = llvm::DenseMap<uint64_t, Value, PairKey>;

// A distinct branch. An end that is no instruction of a known function is external.
struct Transfer {
  enum class Kind : uint8_t { kJump, kCall, kReturn, kExternal };

  uint32_t id;
  Kind kind;
  CodeOffset from;  // Where the instruction starts. Like the stretches, kOutside if external.
  CodeOffset from_stretch;
  CodeOffset to_stretch;
};

struct StackFrame {
  CodeOffset call;    // kOutside stands for any number of external frames.
  ContextId context;  // Of the function that it called.
};

// For a return address that follows no call, as frame pointers give in code built without them.
constexpr CodeOffset kNoCall = kOutsideInKernel;

}  // namespace

class Unwinding::Counter : public SampleCounter {
 public:
  Counter(Unwinding& shared, const CodeSpace& code)
      : shared_(shared),
        code_(code),
        flat_(MakeFlatCounter(code)),
        contexts_(shared.longest_recursion_) {}

  bool needs_call_chains() const override { return true; }
  bool takes_unread_branches() const override { return true; }

  bool Add(const Sample& sample) override {
    if (sample.call_chain.empty() || sample.branches.empty()) {
      const bool touched = flat_->Add(sample);
      if (touched) AddTo(tally_.without_chain, sample.branch_weight);
      return touched;
    }
    const auto newest = std::ranges::find_if(sample.branches, [](const Branch& branch) {
      return IsInside(branch.from) || IsInside(branch.to);
    });
    if (newest == sample.branches.end()) return false;
    if (flow_ == nullptr) flow_ = &shared_.flow(code_);
    if (StartAt(sample, *newest)) Unwind({newest, sample.branches.end()}, sample.branch_weight);
    return true;
  }

  std::vector<SampleCounts> Finish() override {
    std::vector<SampleCounts> counts = flat_->Finish();
    if (flow_ != nullptr) AddUnwoundCounts(counts);
    const std::lock_guard lock(shared_.mutex_);
    for (const auto field :
         {&Tally::unwound, &Tally::frameless, &Tally::cut_chains, &Tally::without_chain}) {
      AddTo(shared_.tally_.*field, tally_.*field);
    }
    return counts;
  }

 private:
  // Builds the stack from the call chain. False if the chain cannot be trusted.
  bool StartAt(const Sample& sample, const Branch& newest) {
    std::span<const CodeOffset> chain = sample.call_chain;
    // Branches of user code alone stop where the kernel was entered.
    while (chain.size() > 1 && chain[0] == kOutsideInKernel && newest.to != kOutsideInKernel) {
      chain = chain.subspan(1);
    }
    const auto [known, is_new] = leaves_.try_emplace(chain[0]);
    if (is_new) known->second = flow_->Describe(chain[0], decoder_);
    const FlowFacts leaf = known->second;
    if (leaf.is_frameless) {
      AddTo(tally_.frameless, sample.branch_weight);
      return false;
    }
    stack_.assign(1, {kOutside, kRootContext});
    bool was_cut = false;
    for (size_t i = chain.size() - 1; i > 0; --i) {
      const StackFrame frame = FrameReturningTo(chain[i]);
      if (frame.call == kNoCall) {
        was_cut = true;
        stack_.resize(1);
      } else if (frame.call != kOutside || stack_.back().call != kOutside) {
        stack_.push_back(frame);
      }
    }
    if (!leaf.is_code()) Pop(kOutside);
    AddTo(tally_.unwound, sample.branch_weight);
    if (was_cut) AddTo(tally_.cut_chains, sample.branch_weight);
    return true;
  }

  // A branch is counted with the range that ends at it, as both have the same context.
  void Unwind(std::span<const Branch> branches, Count weight) {
    // The tables are searched before and after the loop that mispredicts, so their misses overlap.
    if (steps_.size() < branches.size()) {
      steps_.resize(branches.size());
      lookups_.resize(branches.size());
    }
    for (size_t i = 0; i < branches.size(); ++i) steps_[i] = TransferOf(branches[i]);
    const auto locate = traces_.Locator();
    CountTable::Lookup* lookup = lookups_.data();
    bool has_stack = true;
    CodeOffset newer_stretch = kOutside;
    const Branch* newer = nullptr;
    for (const Branch& branch : branches) {
      if (!IsInside(branch.from) && !IsInside(branch.to)) continue;
      const Transfer& transfer = steps_[&branch - branches.data()];
      if (transfer.kind != Transfer::Kind::kExternal) {
        // After an interrupt or a lost entry, nothing says what the stack was.
        if (newer != nullptr && (transfer.to_stretch != newer_stretch ||
                                 (newer_stretch != kOutside && branch.to > newer->from))) {
          has_stack = false;
          stack_.resize(1);
        }
        if (has_stack) Undo(branch, transfer);
        newer = &branch;
        newer_stretch = transfer.from_stretch;
      }
      const CodeOffset range_start = &branch == &branches.back() ? kOutside : (&branch)[1].to;
      *lookup++ = locate({Pair(transfer.id, range_start), stack_.back().context});
    }
    const std::span<CountTable::Lookup> found(lookups_.data(), lookup);
    if (weight == 1) return traces_.Increment(found);
    for (const CountTable::Lookup& one : found) traces_.Add({one.wide, one.narrow}, weight);
  }

  void Undo(const Branch& branch, const Transfer& transfer) {
    if (transfer.kind == Transfer::Kind::kCall) {
      Pop(transfer.from);
    } else if (transfer.kind == Transfer::Kind::kReturn) {
      const StackFrame frame = FrameReturningTo(branch.to);
      stack_.push_back(frame.call == kNoCall ? StackFrame{kOutside, kRootContext} : frame);
    }
  }

  // A call chain lacks the caller of a function that has no frame. The rest of it is right.
  void Pop(CodeOffset call) {
    if (stack_.size() > 1 && stack_.back().call == call) stack_.pop_back();
  }

  StackFrame FrameReturningTo(CodeOffset address) {
    if (!IsInside(address)) return {kOutside, kRootContext};
    const ContextId caller = stack_.back().context;
    const auto [known, is_new] = frames_.try_emplace(Pair(caller, address));
    if (is_new) known->second = NewFrame(caller, address);
    return known->second;
  }

  StackFrame NewFrame(ContextId caller, CodeOffset return_address) {
    const std::optional<CodeOffset> call = flow_->CallBefore(return_address, decoder_);
    if (call) return {*call, contexts_.Push(Within(caller, *call), *call)};
    return {flow_->Describe(return_address, decoder_).is_code() ? kNoCall : kOutside, kRootContext};
  }

  // `context`, unless it lies in another binary than `offset`.
  ContextId Within(ContextId context, CodeOffset offset) const {
    if (context == kRootContext || !IsInside(offset)) return kRootContext;
    const bool same = code_.Locate(contexts_.call(context)).binary == code_.Locate(offset).binary;
    return same ? context : kRootContext;
  }

  Transfer TransferOf(const Branch& branch) {
    const auto known = transfers_.find(Pair(branch.from, branch.to));
    return known != transfers_.end() ? known->second : NewTransfer(branch);
  }

  [[gnu::noinline]] Transfer NewTransfer(const Branch& branch) {
    const FlowFacts from = flow_->Describe(branch.from, decoder_);
    const FlowFacts to = flow_->Describe(branch.to, decoder_);
    const bool follows_call = !to.is_entry && flow_->CallBefore(branch.to, decoder_);
    // The kernel turns its jumps to a return thunk into returns when it boots.
    const bool was_patched = from.flow == Flow::kJump && from.jump_target != branch.to;
    Transfer::Kind kind = Transfer::Kind::kJump;
    if (!from.is_code() && !to.is_code()) {
      kind = Transfer::Kind::kExternal;
    } else if (from.flow == Flow::kReturn || (follows_call && (was_patched || !from.is_code()))) {
      kind = Transfer::Kind::kReturn;
    } else if (from.flow == Flow::kCall || from.flow == Flow::kIndirectCall || !from.is_code()) {
      kind = Transfer::Kind::kCall;
    }
    branches_.push_back(branch);
    // In a sparse table, nearly every lookup ends at the first slot.
    transfers_.reserve(4 * branches_.size());
    return transfers_[Pair(branch.from, branch.to)] = {static_cast<uint32_t>(branches_.size() - 1),
                                                       kind, from.start, from.stretch, to.stretch};
  }

  std::vector<ContextId> ShareContexts() {
    const std::lock_guard lock(shared_.mutex_);
    std::vector<ContextId> shared(contexts_.size(), kRootContext);
    for (ContextId i = 1; i < shared.size(); ++i) {
      shared[i] = shared_.contexts_.Push(shared[contexts_.parent(i)],
                                         code_.Locate(contexts_.call(i)).address);
    }
    if (shared_.depth_ == kUnlimited) return shared;
    for (ContextId& context : shared) context = shared_.contexts_.Truncate(context, shared_.depth_);
    return shared;
  }

  void AddUnwoundCounts(std::vector<SampleCounts>& counts) {
    const std::vector<ContextId> shared = ShareContexts();
    const auto locate = [&](CodeOffset offset) {
      return IsInside(offset) ? code_.Locate(offset) : CodeSpace::Place{kUnlimited, 0};
    };
    traces_.ForEach([&](CountTable::Key key, Count count) {
      const Branch& branch = branches_[key.wide >> 32];
      const ContextId context = shared[Within(key.narrow, branch.from)];
      const CodeSpace::Place start = locate(static_cast<CodeOffset>(key.wide));
      const CodeSpace::Place from = locate(branch.from);
      const CodeSpace::Place to = locate(branch.to);
      if (IsInside(branch.from) && start.binary == from.binary) {
        counts[from.binary].ranges.push_back({start.address, from.address, count, context});
      }
      // No pass has a use for a branch out of the binary, or for an interrupt's return.
      if (!IsInside(branch.to)) return;
      if (from.binary == to.binary) {
        counts[to.binary].branches.push_back({from.address, to.address, count, 0, 0, context});
      } else if (branch.from != kOutsideInKernel || code_.IsKernelCode(to.binary)) {
        counts[to.binary].branches.push_back({kExternalAddress, to.address, count});
      }
    });
    for (SampleCounts& binary : counts) binary.Normalize();
  }

  Unwinding& shared_;
  const CodeSpace& code_;
  std::unique_ptr<SampleCounter> flat_;
  FlowMap* flow_ = nullptr;
  FunctionDecoder decoder_;
  ContextTree contexts_;  // Of calls at code offsets.
  std::vector<StackFrame> stack_;
  PairMap<FlowFacts> leaves_;
  PairMap<StackFrame> frames_;  // By the caller's context and the return address.
  PairMap<Transfer> transfers_;
  std::vector<Branch> branches_;  // By Transfer::id.
  std::vector<Transfer> steps_;   // Of the current sample.
  std::vector<CountTable::Lookup> lookups_;
  CountTable traces_;
  Tally tally_;
};

CounterFactory Unwinding::factory() {
  return [this](const CodeSpace& code) { return std::make_unique<Counter>(*this, code); };
}

FlowMap& Unwinding::flow(const CodeSpace& code) {
  const std::lock_guard lock(mutex_);
  if (!flow_) flow_.emplace(code);
  return *flow_;
}

void Unwinding::Report(Diagnostics& diagnostics) const {
  if (tally_.unwound == 0 && tally_.frameless == 0) return;
  diagnostics.Note("unwound ", Plural(tally_.unwound, "call chain"), "; left out ",
                   Plural(tally_.frameless, "sample"), " taken in a prologue or epilogue",
                   tally_.without_chain == 0
                       ? ""
                       : StrCat("; ", tally_.without_chain, " had no chain and so no context"));
  if (tally_.cut_chains > tally_.unwound / 10) {
    diagnostics.Warn(Percent(tally_.cut_chains, tally_.unwound),
                     " of the call chains hold an address that follows no call, and were cut "
                     "there; build with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer");
  }
}

}  // namespace fdo
