#include "code/operation_flow.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "code/block_flow.h"
#include "symbolize/symbol_map.h"

namespace fdo {
namespace {

using Kind = SampledOperation::Kind;

// Evidence from previous targets counts for less, since its samples also measure their own blocks.
constexpr double kReuse = 0.5;

// How often things are sampled, where a branch is sampled at rate 1.
struct Rates {
  double other = 0;  // An operation that is no branch.
  // The share of branches, and of other operations, that have a previous target.
  double branch_previous = 0;
  double other_previous = 0;
};

Rates RatesOf(const OperationCounts& operations) {
  struct Share {
    double part = 0;
    double all = 0;
    double value() const { return all == 0 ? 0 : part / all; }
  };
  Share branches;
  Share others;
  for (const auto& [operation, count, mispredicted] : operations.entries) {
    if (operation.address == kExternalAddress) continue;
    Share& share = operation.kind == Kind::kOther ? others : branches;
    share.all += static_cast<double>(count);
    if (operation.previous_target != kExternalAddress) share.part += static_cast<double>(count);
  }
  return {Share{static_cast<double>(operations.unfiltered_branches), branches.all}.value(),
          branches.value(), others.value()};
}

// Samples of one thing, and the sum of the rates at which they could have been taken.
struct Evidence {
  double samples = 0;
  double rate = 0;

  void Add(const Evidence& other) {
    samples += other.samples;
    rate += other.rate;
  }
  Measurement measured() const { return {rate == 0 ? 0 : samples / rate, rate}; }
};

bool IsBranch(const Instruction& instruction) {
  return instruction.flow == Flow::kConditionalJump || instruction.always_branches();
}

bool IsDirect(const Instruction& instruction) {
  return instruction.flow == Flow::kConditionalJump || instruction.flow == Flow::kJump ||
         instruction.flow == Flow::kCall;
}

// For a branch that lands in `function`.
bool IsInnerJump(const SampledFunction& function, ElfAddress source) {
  const std::optional<size_t> at = function.InstructionAt(source);
  return at && !function.instructions[*at].is_call() &&
         function.instructions[*at].flow != Flow::kReturn;
}

Count Share(Count whole, Count part, Count all) {
  __extension__ using Wide = unsigned __int128;
  return all == 0 ? 0 : static_cast<Count>(Wide{whole} * part / all);
}

// The operations in one function, and the taken branches that land in it.
struct FunctionSamples {
  std::vector<const OperationCount*> own;
  std::vector<const OperationCount*> arrivals;
};

struct SolvedFunction {
  SampleCounts counts;
  Count entries = 0;
  Count impossible = 0;
};

class FunctionSolver {
 public:
  FunctionSolver(const SampledFunction& function, const Rates& rates, bool patches_itself)
      : function_(function),
        code_(function.instructions),
        rates_(rates),
        patches_itself_(patches_itself),
        sites_(code_.size()),
        traces_(code_.size() + 1) {}

  SolvedFunction Solve(const FunctionSamples& samples) {
    for (size_t i = 0, start = 0; i < code_.size(); ++i) {
      if (i > 0 && (code_[i - 1].always_branches() || code_[i - 1].end() != code_[i].address)) {
        start = i;
      }
      sites_[i].stretch = start;
    }
    for (const OperationCount* entry : samples.own) AddOperation(*entry);
    SampleCounts taken{.branches = std::move(taken_)};
    taken.Normalize();
    taken_ = std::move(taken.branches);
    for (size_t i = 1; i < traces_.size(); ++i) traces_[i] += traces_[i - 1];

    const FlowGraph graph(function_, taken_);
    network_ = NetworkOf(function_, graph);
    for (const OperationCount* entry : samples.arrivals) AddArrival(*entry, graph);
    Measure(graph);
    WriteCounts(graph, Fit());
    return std::move(solved_);
  }

 private:
  // The samples of one instruction.
  struct Site {
    size_t stretch = 0;  // The first instruction that can reach it with no taken branch.
    double samples = 0;
    double not_taken = 0;
    double returns = 0;  // To the instruction after this call.
  };

  bool Allows(const Instruction& instruction, const SampledOperation& operation) const {
    if (operation.kind == Kind::kOther) return !IsBranch(instruction);
    if (operation.kind == Kind::kNotTaken) return instruction.flow == Flow::kConditionalJump;
    if (!IsDirect(instruction)) return IsBranch(instruction);
    return operation.target == instruction.target || operation.target == kExternalAddress ||
           (instruction.flow == Flow::kConditionalJump && operation.target == instruction.end());
  }

  void AddOperation(const OperationCount& entry) {
    const SampledOperation& operation = entry.operation;
    const std::optional<size_t> at = function_.InstructionAt(operation.address);
    if (!at || !Allows(code_[*at], operation)) {
      if (operation.kind != Kind::kOther && !patches_itself_)
        AddTo(solved_.impossible, entry.count);
      return;
    }
    const Instruction& instruction = code_[*at];
    const auto count = static_cast<double>(entry.count);
    const bool not_taken =
        operation.kind == Kind::kNotTaken ||
        (instruction.flow == Flow::kConditionalJump && operation.target == instruction.end());
    const bool taken = operation.kind == Kind::kTaken && !not_taken;
    sites_[*at].samples += count;
    if (not_taken) sites_[*at].not_taken += count;
    if (taken) {
      taken_.push_back({instruction.address,
                        IsDirect(instruction) ? instruction.target : operation.target, entry.count,
                        entry.mispredicted});
    }
    const std::optional<size_t> start = function_.InstructionAt(operation.previous_target);
    if (!start || *start > *at || *start < sites_[*at].stretch) return;
    runs_.push_back({*start, *at, count});
    if (!taken) return;
    traces_[*start] += count;
    traces_[*at] -= count;
  }

  void AddArrival(const OperationCount& entry, const FlowGraph& graph) {
    const SampledOperation& branch = entry.operation;
    const std::optional<size_t> at = function_.InstructionAt(branch.target);
    if (!at || IsInnerJump(function_, branch.address)) return;
    if (branch.target == function_.function.entry) {
      calls_ += static_cast<double>(entry.count);
    } else if (*at > 0 && code_[*at - 1].is_call()) {
      sites_[*at - 1].returns += static_cast<double>(entry.count);
    } else if (graph.blocks()[graph.BlockOf(*at)].first == *at) {
      network_.nodes[graph.BlockOf(*at)].is_source = true;
    }
  }

  // The samples of taken branches from `instruction`.
  std::span<const BranchCount> TakenFrom(const Instruction& instruction) const {
    return std::ranges::equal_range(taken_, instruction.address, {}, &BranchCount::from);
  }

  // Leaves out the branch that ends the block, which measures its edges.
  Evidence OfBlock(const BasicBlock& block) const {
    Evidence evidence;
    for (size_t i = block.first; i < block.end; ++i) {
      if (!IsBranch(code_[i])) evidence.Add({sites_[i].samples, rates_.other});
      if (code_[i].is_call()) evidence.Add({sites_[i].samples, 1});
      // A call that ends a block may never return.
      if (code_[i].is_call() && i + 1 < block.end) evidence.Add({sites_[i].returns, 1});
    }
    return evidence;
  }

  // Previous targets tell the runs that fell into a block from those that jumped to it. Each run
  // ends in one taken branch, and passes each instruction up to the block's first branch.
  std::vector<Evidence> OfFallingIn(const FlowGraph& graph) const {
    std::vector<Evidence> evidence(graph.blocks().size());
    std::vector<size_t> last_witness;
    for (BlockId id = 0; id < evidence.size(); ++id) {
      const BasicBlock& block = graph.blocks()[id];
      size_t i = block.first;
      while (i < block.end && !IsBranch(code_[i])) ++i;
      last_witness.push_back(i);
      if (sites_[block.first].stretch == block.first) continue;
      evidence[id] = {traces_[block.first - 1], rates_.branch_previous * (i < block.end ? 2 : 1) +
                                                    rates_.other * rates_.other_previous *
                                                        static_cast<double>(i - block.first)};
    }
    for (const Run& run : runs_) {
      const BlockId id = graph.BlockOf(run.last);
      if (run.first < graph.blocks()[id].first && run.last <= last_witness[id]) {
        evidence[id].samples += run.count;
      }
    }
    for (Evidence& each : evidence) each = {each.samples * kReuse, each.rate * kReuse};
    return evidence;
  }

  void Measure(const FlowGraph& graph) {
    const std::vector<BasicBlock>& blocks = graph.blocks();
    const std::vector<Evidence> falling_in = OfFallingIn(graph);
    std::vector<double> staying(blocks.size());  // The samples of branches along a block's edges.
    for (FlowNetwork::Edge& edge : network_.edges) {
      const size_t last = blocks[edge.from].end - 1;
      const ElfAddress next = code_[blocks[edge.to].first].address;
      Evidence evidence;
      if (IsBranch(code_[last]) && !code_[last].is_call()) {
        const std::span<const BranchCount> taken = TakenFrom(code_[last]);
        const auto found = std::ranges::lower_bound(taken, next, {}, &BranchCount::to);
        const bool sampled = found != taken.end() && found->to == next;
        evidence = {(sampled ? static_cast<double>(found->count) : 0) +
                        (next == code_[last].end() ? sites_[last].not_taken : 0),
                    1};
        staying[edge.from] += evidence.samples;
      }
      if (edge.to == edge.from + 1) evidence.Add(falling_in[edge.to]);
      edge.measured = evidence.measured();
    }

    // One more node stands for the callers, and one for all that lies beyond the function's exits.
    const auto callers = static_cast<uint32_t>(blocks.size());
    const uint32_t beyond = callers + 1;
    network_.nodes.insert(network_.nodes.end(), 2, {.is_source = true, .is_sink = true});
    network_.nodes[graph.entry()].is_source = false;
    network_.edges.insert(network_.edges.begin(), {callers, graph.entry(), {calls_, 1}});
    for (BlockId id = 0; id < blocks.size(); ++id) {
      FlowNetwork::Node& node = network_.nodes[id];
      node.measured = OfBlock(blocks[id]).measured();
      const size_t last = blocks[id].end - 1;
      if (!node.is_sink || !IsBranch(code_[last]) || code_[last].is_call()) continue;
      node.is_sink = false;
      network_.edges.push_back({id, beyond, {sites_[last].samples - staying[id], 1}});
    }
    GuessUnmeasured(graph);
  }

  // The search starts from these counts.
  void GuessUnmeasured(const FlowGraph& graph) {
    std::vector<double> in(network_.nodes.size());
    std::vector<double> out(network_.nodes.size());
    std::vector<Measurement*> unmeasured(network_.nodes.size());
    for (FlowNetwork::Edge& edge : network_.edges) {
      in[edge.to] += edge.measured.count;
      out[edge.from] += edge.measured.count;
      if (edge.measured.weight == 0) unmeasured[edge.from] = &edge.measured;
    }
    for (BlockId id = 0; id < graph.blocks().size(); ++id) {
      Measurement& node = network_.nodes[id].measured;
      if (node.weight == 0)
        node.count = unmeasured[id] != nullptr ? in[id] : (in[id] + out[id]) / 2;
      if (unmeasured[id] != nullptr) in[id + 1] += unmeasured[id]->count = node.count;
    }
  }

  FlowCounts<Count> Fit() {
    FlowCounts<double> fitted = FitFlow(network_);
    for (double& count : fitted.nodes) count *= kOperationScale;
    for (double& count : fitted.edges) count *= kOperationScale;
    for (FlowNetwork::Node& node : network_.nodes) node.measured.count *= kOperationScale;
    for (FlowNetwork::Edge& edge : network_.edges) edge.measured.count *= kOperationScale;
    return BalanceFlow(network_, fitted);
  }

  // Shares `count` among the sampled targets of `instruction` that `wanted` accepts.
  template <class Wanted>
  void WriteBranches(const Instruction& instruction, Count count, const Wanted& wanted) {
    Count all = 0;
    for (const BranchCount& sampled : TakenFrom(instruction)) {
      if (wanted(sampled.to)) AddTo(all, sampled.count);
    }
    if (all == 0) {
      const ElfAddress to = IsDirect(instruction) ? instruction.target : kExternalAddress;
      if (wanted(to)) solved_.counts.branches.push_back({instruction.address, to, count});
    }
    for (const BranchCount& sampled : TakenFrom(instruction)) {
      if (!wanted(sampled.to)) continue;
      solved_.counts.branches.push_back({sampled.from, sampled.to, Share(count, sampled.count, all),
                                         Share(count, sampled.mispredicted, all)});
    }
  }

  // Ends `count` of the open ranges at `last`. Any choice gives the same blocks and edges.
  void CloseRanges(Count count, ElfAddress last) {
    while (count > 0 && !open_.empty()) {
      const Count closed = std::min(count, open_.back().count);
      solved_.counts.ranges.push_back({open_.back().first, last, closed});
      count -= closed;
      open_.back().count -= closed;
      if (open_.back().count == 0) open_.pop_back();
    }
  }

  void WriteCounts(const FlowGraph& graph, const FlowCounts<Count>& flow) {
    const std::vector<BasicBlock>& blocks = graph.blocks();
    std::vector<Count> falling_in(blocks.size() + 1);
    solved_.entries = flow.edges[0];
    for (size_t i = 1; i < flow.edges.size(); ++i) {
      const auto [from, to, measured] = network_.edges[i];
      const Instruction& last = code_[blocks[from].end - 1];
      if (to >= blocks.size()) {
        WriteBranches(last, flow.edges[i], [&](ElfAddress target) {
          return last.flow == Flow::kReturn || !function_.InstructionAt(target);
        });
      } else if (const ElfAddress next = code_[blocks[to].first].address;
                 next == last.end() && (last.is_call() || !last.always_branches())) {
        falling_in[to] = flow.edges[i];
      } else {
        WriteBranches(last, flow.edges[i], [&](ElfAddress target) { return target == next; });
      }
    }
    for (BlockId id = 0; id < blocks.size(); ++id) {
      const Count count = flow.nodes[id];
      Count opening = count;
      if (id > 0 && !code_[blocks[id].first - 1].is_call()) opening -= falling_in[id];
      for (size_t i = blocks[id].first; i < blocks[id].end && count > 0; ++i) {
        if (opening > 0) open_.push_back({code_[i].address, 0, std::exchange(opening, 0)});
        if (!code_[i].is_call()) continue;
        CloseRanges(count, code_[i].address);
        WriteBranches(code_[i], count, [](ElfAddress) { return true; });
        opening = count;
      }
      const Instruction& last = code_[blocks[id].end - 1];
      CloseRanges(count - falling_in[id + 1], last.address);
      // Only its returns show how often a call passed on into the next block.
      if (last.is_call() && falling_in[id + 1] > 0) {
        solved_.counts.branches.push_back({kExternalAddress, last.end(), falling_in[id + 1]});
      }
    }
  }

  // From a previous target to a sampled operation.
  struct Run {
    size_t first;
    size_t last;
    double count;
  };

  const SampledFunction& function_;
  const std::vector<Instruction>& code_;
  const Rates& rates_;
  bool patches_itself_;
  std::vector<Site> sites_;
  std::vector<BranchCount> taken_;
  std::vector<Run> runs_;
  std::vector<double> traces_;  // The runs to a taken branch that passed on from each instruction.
  double calls_ = 0;
  FlowNetwork network_;
  std::vector<RangeCount> open_;
  SolvedFunction solved_;
};

SampledCode Disassemble(const OperationCounts& operations, const Binary& binary, int jobs) {
  std::vector<ElfAddress> addresses;
  for (const OperationCount& entry : operations.entries) {
    addresses.insert(addresses.end(), {entry.operation.address, entry.operation.target});
  }
  std::ranges::sort(addresses);
  const SymbolMap symbols(binary);
  std::vector<SampledFunction> functions;
  for (const Function* function : symbols.HotFunctions(addresses)) functions.push_back({*function});
  return {std::move(functions), binary.elf(), symbols, jobs};
}

// Each function was fitted on its own, so a branch into one is made up to what that fit expects:
// its entries, or the returns that FunctionSolver wrote as coming from outside.
void AddArrivalsFromOutside(const SampledCode& code, SampleCounts& counts) {
  counts.Normalize();
  const auto outside =
      std::ranges::equal_range(counts.branches, kExternalAddress, {}, &BranchCount::from);
  for (const BranchCount& branch : std::span(counts.branches.begin(), outside.begin())) {
    const auto wanted = std::ranges::lower_bound(outside, branch.to, {}, &BranchCount::to);
    if (wanted == outside.end() || wanted->to != branch.to) continue;
    if (!IsInnerJump(*code.Find(branch.to), branch.from)) {
      wanted->count -= std::min(wanted->count, branch.count);
    }
  }
  std::erase_if(counts.branches, [](const BranchCount& branch) { return branch.count == 0; });
}

}  // namespace

OperationFlow SolveOperations(const OperationCounts& operations, const Binary& binary, int jobs) {
  const SampledCode code = Disassemble(operations, binary, jobs);
  OperationFlow flow;
  std::vector<FunctionSamples> samples(code.functions().size());
  for (const OperationCount& entry : operations.entries) {
    const SampledOperation& operation = entry.operation;
    if (const SampledFunction* function = code.Find(operation.address)) {
      samples[code.IndexOf(*function)].own.push_back(&entry);
    } else if (operation.kind != Kind::kOther && operation.address != kExternalAddress) {
      AddTo(flow.without_symbol, entry.count);
    }
    if (const SampledFunction* function = code.Find(operation.target)) {
      samples[code.IndexOf(*function)].arrivals.push_back(&entry);
    }
  }
  const Rates rates = RatesOf(operations);
  std::vector<SolvedFunction> solved(samples.size());
  ParallelFor(jobs, solved.size(), [&](size_t i, int) {
    const SampledFunction& function = code.functions()[i];
    if (function.instructions.empty()) return;
    solved[i] = FunctionSolver(function, rates, code.patches_itself()).Solve(samples[i]);
  });
  for (size_t i = 0; i < solved.size(); ++i) {
    auto& [ranges, branches, hits, values] = flow.counts;
    ranges.insert(ranges.end(), solved[i].counts.ranges.begin(), solved[i].counts.ranges.end());
    branches.insert(branches.end(), solved[i].counts.branches.begin(),
                    solved[i].counts.branches.end());
    branches.push_back({kExternalAddress, code.functions()[i].function.entry, solved[i].entries});
    AddTo(flow.impossible, solved[i].impossible);
  }
  AddArrivalsFromOutside(code, flow.counts);
  return flow;
}

void ReportOperationFit(const OperationFlow& flow, const OperationCounts& operations,
                        const std::string& path, bool tolerant, Diagnostics& diagnostics) {
  const Count all = operations.branches;
  if (flow.impossible > all / 10) {
    const std::string problem =
        StrCat(path, ": ", Percent(flow.impossible, all),
               " of the sampled branches are not in its code, so it is probably not the build that "
               "was recorded; name that build, or record again");
    if (flow.impossible > all / 2 && !tolerant) {
      Fail(problem, " (--ignore_build_id converts what fits)");
    }
    diagnostics.Warn(problem);
  } else if (flow.impossible > 0) {
    diagnostics.Note(path, ": dropped ", flow.impossible, " of the sampled branches (",
                     Percent(flow.impossible, all), "), which are not in its code");
  }
  // The linker's stubs have no symbol either, and may take a third of the branches.
  if (flow.without_symbol <= all / 2) return;
  const std::string problem = StrCat(
      path, ": ", Percent(flow.without_symbol, all),
      " of the sampled branches are in code with no symbol, and Arm SPE needs each "
      "function's bounds; name the unstripped binary, or its debug file with --debug_binary");
  if (flow.counts.empty()) Fail(problem);
  diagnostics.Warn(problem);
}

}  // namespace fdo
