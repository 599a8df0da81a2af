#include <gtest/gtest.h>

#include <map>
#include <random>

#include "code/counted_code.h"
#include "code/flow_solver.h"
#include "context/unwinder.h"

// Code with a known shape, which the tests read from their own executable.
#ifdef __x86_64__
asm(R"(
  .pushsection .text.code_test, "axR", @progbits
  .type code_test_subject, @function
code_test_subject:
  .cfi_startproc
  .cfi_personality 0x1b, code_test_subject
  .cfi_lsda 0x1b, .Lsubject_sites
  lea .Lsubject_table(%rip), %rdx  # Instruction 0, block 0
  test %edi, %edi
  js .Lsubject_end
  movslq (%rdx,%rdi,4), %rax       # Instruction 3, block 1
  add %rdx, %rax
  jmp *%rax
.Lsubject_first:
  call code_test_subject           # Instruction 6, block 2
.Lsubject_second:
  call code_test_subject           # Instruction 7, block 3
.Lsubject_returned:
  call code_test_subject
.Lsubject_end:
  ret                              # Instruction 9, block 4
.Lsubject_pad:
  jmp .Lsubject_end                # Instruction 10, block 5
  .cfi_endproc
  .size code_test_subject, . - code_test_subject
  .section .rodata
.Lsubject_table:
  .long .Lsubject_second - .Lsubject_table, .Lsubject_first - .Lsubject_table, 0
.Lsubject_sites:
  .byte 0xff, 0xff, 3, 13
  .long .Lsubject_second - code_test_subject, .Lsubject_returned - .Lsubject_second
  .long .Lsubject_pad - code_test_subject
  .byte 0
  .popsection
)");
#endif

namespace fdo {
namespace {

// 0 leads to 1 and 2, and both to 3.
FlowNetwork Diamond(const std::vector<Measurement>& nodes) {
  return {{{nodes[0], true, false}, {nodes[1]}, {nodes[2]}, {nodes[3], false, true}},
          {{0, 1}, {0, 2}, {1, 3}, {2, 3}}};
}

std::vector<double> FitTimes(double a, double b, double c, double d) {
  return FitFlow(Diamond({{a, 2}, {b, 2}, {c, 2}, {d, 2}}), /*measures_time=*/true).nodes;
}

TEST(FlowSolver, KeepsCountsThatBalanceAndRepairsThoseThatDoNot) {
  const std::vector<double> balanced = {100, 30, 70, 100};
  const std::vector<double> kept = FitTimes(100, 30, 70, 100);
  for (size_t block = 0; block < 4; ++block) EXPECT_NEAR(kept[block], balanced[block], 1);

  // The last block was never hit, though everything passes through it.
  const std::vector<double> filled = FitTimes(2, 0.5, 1.5, 0);
  EXPECT_GT(filled[3], 0.8 * filled[0]);
  EXPECT_GT(filled[3], 1);
  // The last block has an instruction that is fifty times as slow as the others.
  EXPECT_LT(FitTimes(100, 30, 70, 5000)[3], 500);
}

TEST(FlowSolver, InfersWhatWasNotMeasured) {
  const FlowCounts<Count> flow = SolveFlow(Diamond({{1e6, 1}, {3e5, 1}, {}, {}}));
  EXPECT_NEAR(flow.nodes[2], 7e5, 1e4);
  EXPECT_NEAR(flow.nodes[3], 1e6, 1e4);
}

TEST(FlowSolver, BalancesAnyGraphExactly) {
  std::mt19937 random(1);  // NOLINT: the test must repeat.
  const auto measure = [&] {
    return Measurement{static_cast<double>(random() >> random() % 32),
                       static_cast<double>(random() % 3)};
  };
  for (uint32_t size = 1; size < 40; ++size) {
    FlowNetwork network;
    const auto any_node = [&] { return static_cast<uint32_t>(random() % size); };
    for (uint32_t i = 0; i < size; ++i) {
      network.nodes.push_back({measure(), random() % 8 == 0, random() % 8 == 0});
      for (int edge = 0; edge < 2; ++edge)
        network.edges.push_back({any_node(), any_node(), measure()});
    }
    const FlowCounts<Count> flow = SolveFlow(network);
    std::vector<Count> in(size);
    std::vector<Count> out(size);
    for (size_t i = 0; i < network.edges.size(); ++i) {
      in[network.edges[i].to] += flow.edges[i];
      out[network.edges[i].from] += flow.edges[i];
    }
    for (uint32_t i = 0; i < size; ++i) {
      EXPECT_TRUE(network.nodes[i].is_source ? in[i] <= flow.nodes[i] : in[i] == flow.nodes[i]);
      EXPECT_TRUE(network.nodes[i].is_sink ? out[i] <= flow.nodes[i] : out[i] == flow.nodes[i]);
    }
  }
}

#ifdef __x86_64__
class SubjectTest : public testing::Test {
 protected:
  SubjectTest() : binary_({.paths = {"/proc/self/exe"}}, 0), symbols_(binary_) {
    std::vector<SampledFunction> found;
    for (const Function& function : symbols_.functions()) {
      if (function.name == "code_test_subject") found.push_back({function});
    }
    code_ = SampledCode(std::move(found), binary_.elf(), symbols_, 1);
  }

  const Binary& binary() const { return binary_; }
  const SampledFunction& subject() const { return code_.functions().at(0); }
  ElfAddress At(size_t instruction) const { return subject().instructions.at(instruction).address; }

  CountedFunction Measure(SampleCounts samples, bool balanced) const {
    samples.Normalize();
    const ExecutionCounts counts = CountExecutions(samples, code_, 1);
    const CountedCode counted(code_, samples, counts);
    CountedFunction function = balanced ? counted.Balanced(subject()) : counted.Measured(subject());
    std::ranges::sort(function.edges, {},
                      [](const CountedEdge& edge) { return std::pair(edge.from, edge.to); });
    return function;
  }

 private:
  Binary binary_;
  SymbolMap symbols_;
  SampledCode code_;
};

TEST_F(SubjectTest, HasCountedBlocksWithItsJumpTableAndLandingPad) {
  // Of 100 calls, 30 leave at once and 70 take the first case. No sample shows the second.
  const SampleCounts samples{.ranges = {{At(0), At(2), 30},
                                        {At(0), At(5), 70},
                                        {At(6), At(6), 70},
                                        {At(7), At(7), 70},
                                        {At(8), At(8), 70},
                                        {At(9), At(9), 100}},
                             .branches = {{At(2), At(9), 30}, {At(5), At(6), 70}}};
  for (const bool balanced : {false, true}) {
    const CountedFunction counted = Measure(samples, balanced);
    EXPECT_EQ(counted.blocks, (std::vector<Count>{100, 70, 70, 70, 100, 0}));
    EXPECT_EQ(
        counted.edges,
        (std::vector<CountedEdge>{
            {0, 1, 70}, {0, 4, 30}, {1, 2, 70}, {1, 3, 0}, {2, 3, 70}, {3, 4, 70}, {5, 4, 0}}));
    EXPECT_EQ(counted.graph.throws(), (std::vector<ThrowEdge>{{3, 5}}));
  }
}

// Plain samples, SPE, GCC's statements and the rebase all build their graphs this way.
TEST_F(SubjectTest, HasItsJumpTableAndLandingPadWithoutSamples) {
  const FlowGraph graph(subject(), {});
  EXPECT_EQ(graph.blocks().at(1).successors, (std::vector<BlockId>{2, 3}));
  EXPECT_EQ(graph.throws(), (std::vector<ThrowEdge>{{3, 5}}));
}

// Each worker numbers contexts in the order in which it meets them.
TEST_F(SubjectTest, ContextsOfSeveralWorkersAddUp) {
  const CodeSpace space({&binary(), 1});
  const auto offset = [&](size_t instruction) -> CodeOffset {
    for (const CodeSpace::Segment& segment : space.SegmentsOf(0)) {
      if (!segment.elf.addresses.Contains(At(instruction))) continue;
      return segment.begin + (At(instruction) - segment.elf.addresses.begin);
    }
    return kOutside;
  };
  ContextTree contexts(0);
  Unwinding unwinding(contexts, 0, kUnlimited);
  const std::unique_ptr<SampleCounter> first = unwinding.factory()(space);
  const std::unique_ptr<SampleCounter> second = unwinding.factory()(space);
  const auto add = [&](SampleCounter& worker, size_t inner, size_t outer, Count weight) {
    const std::vector<CodeOffset> chain = {offset(6), offset(inner + 1), offset(outer + 1)};
    const Branch jump{offset(5), offset(6), false};
    worker.Add({.branches = {&jump, 1}, .branch_weight = weight, .call_chain = chain});
  };
  add(*first, 6, 7, 1);
  add(*first, 7, 6, 20);
  add(*second, 8, 6, 300);
  add(*second, 7, 6, 4000);
  add(*second, 6, 7, 50000);
  SampleCounts sum = second->Finish()[0];
  sum.Merge(first->Finish()[0]);

  using ByCalls = std::multimap<std::vector<ElfAddress>, Count>;
  ByCalls found;
  for (const BranchCount& branch : sum.branches) {
    found.emplace(contexts.Calls(branch.context), branch.count);
  }
  EXPECT_EQ(found,
            (ByCalls{{{At(6), At(7)}, 50001}, {{At(7), At(6)}, 4020}, {{At(8), At(6)}, 300}}));
}
#endif

}  // namespace
}  // namespace fdo
