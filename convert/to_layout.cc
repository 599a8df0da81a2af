#include "convert/to_layout.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "convert/sampled_binary.h"
#include "layout/function_order.h"
#include "layout/namesakes.h"
#include "layout/order_checks.h"
#include "sample_reader.h"

namespace fdo {
namespace {

void CheckSymbols(const Binary& binary) {
  if (!binary.SectionBytes(".note.bolt_info").empty()) {
    Fail(binary.path(), ": was rewritten by llvm-bolt; record the binary that the linker wrote");
  }
  if (binary.SectionBytes(".symtab").empty()) {
    Fail(binary.path(),
         ": is stripped, and an order names functions; name the unstripped binary, or its debug "
         "file with --debug_binary");
  }
}

void ReportUnplaced(const SampledBinary& sampled, std::string_view lacks, std::string_view cure,
                    Diagnostics& diagnostics) {
  const Count unplaced = CountOutsideFunctions(sampled);
  const Count all = SaturatingAdd(unplaced, sampled.counts.used);
  if (unplaced <= all / 20) return;
  diagnostics.Warn(sampled.binary->path(), ": ", Percent(unplaced, all),
                   " of its counts are in code with no ", lacks, ", which stays as it is; ", cure);
}

const MappedFunction& MapOf(const SampledFunction& sampled,
                            const std::vector<MappedFunction>& map) {
  return *std::ranges::lower_bound(map, sampled.function.entry, {}, &MappedFunction::entry);
}

std::vector<SampledFunction> SampledAndMapped(const SampledBinary& sampled,
                                              const std::vector<MappedFunction>& map) {
  const std::vector<ElfAddress> addresses = sampled.samples.Addresses();
  std::vector<SampledFunction> functions;
  for (const MappedFunction& mapped : map) {
    Function function = ExtentOf(mapped);
    const auto is_sampled = [&](AddressRange range) { return HoldsAny(range, addresses); };
    if (std::ranges::none_of(function.ranges, is_sampled)) continue;
    const Function* symbol = sampled.symbols.Find(function.entry);
    if (symbol == nullptr || symbol->entry != function.entry) continue;
    function.name = symbol->name;
    function.aliases = symbol->aliases;
    if (!ListableNames(function).empty()) functions.push_back({std::move(function)});
  }
  return functions;
}

// Parallel to the sampled functions.
std::vector<std::optional<BlockOrder>> OrderAllBlocks(const SampledBinary& sampled,
                                                      const std::vector<MappedFunction>& map,
                                                      BlockOrderOptions options, int jobs) {
  // A block with no plain sample may well have run.
  options.splits &= sampled.samples.has_branches();
  const CountedCode counted(sampled.code, sampled.samples, sampled.counts);
  const std::vector<SampledFunction>& functions = sampled.code.functions();
  // One large function can take as long as all the others, so it must not start last.
  std::vector<size_t> largest_first(functions.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::sort(largest_first, std::greater(),
                    [&](size_t i) { return functions[i].instructions.size(); });
  std::vector<std::optional<BlockOrder>> orders(functions.size());
  ParallelFor(jobs, functions.size(), [&](size_t turn, int) {
    const SampledFunction& function = functions[largest_first[turn]];
    orders[largest_first[turn]] = OrderBlocks(MapOf(function, map), function, counted, options);
  });
  return orders;
}

PlacedBinary LayOut(const SampledBinary& sampled, const std::vector<MappedFunction>& map,
                    const PropellerOptions& options, int jobs, Diagnostics& diagnostics) {
  std::vector<std::optional<BlockOrder>> orders =
      OrderAllBlocks(sampled, map, options.blocks, jobs);
  diagnostics.EndPhase("order the blocks");
  std::vector<MovedFunction> hot;
  for (size_t i = 0; i < orders.size(); ++i) {
    if (const std::optional<BlockOrder>& order = orders[i]) hot.push_back({i, order->size});
  }
  if (options.orders_functions) OrderFunctions(hot, sampled.code, sampled.counts);
  diagnostics.EndPhase("order the functions");

  PlacedBinary binary{sampled.binary, &sampled.symbols};
  for (const MappedFunction& mapped : map) binary.mapped.push_back(mapped.entry());
  for (const MovedFunction& one : hot) {
    const Function& function = sampled.code.functions()[one.index].function;
    BlockOrder order = std::move(orders[one.index]).value_or(BlockOrder());
    binary.entries.push_back(function.entry);
    binary.placed.push_back(
        {ListableNames(function), order.has_cold_part, "", std::move(order.ids)});
  }
  return binary;
}

std::vector<SampledFunction> SampledSymbols(const SampledBinary& sampled) {
  std::vector<SampledFunction> functions;
  for (const Function* function : sampled.symbols.HotFunctions(sampled.samples.Addresses())) {
    if (!ListableNames(*function).empty()) functions.push_back({*function});
  }
  return functions;
}

// Only the part with the entry moves.
uint64_t MainSize(const Function& function) {
  const auto part = std::ranges::find(function.ranges, function.entry, &AddressRange::begin);
  return part == function.ranges.end() ? 0 : part->size();
}

}  // namespace

std::vector<ListedFunction> CreatePropellerLayout(std::span<const Binary> binaries,
                                                  const ReadOptions& read,
                                                  const PropellerOptions& options,
                                                  Diagnostics& diagnostics) {
  std::vector<std::vector<MappedFunction>> maps;
  for (const Binary& binary : binaries) {
    maps.push_back(ReadBlockMap(binary));
    CheckSymbols(binary);
  }
  diagnostics.EndPhase("read the block map");
  std::vector<SampleCounts> samples = ReadSamples(binaries, read, diagnostics);
  if (std::ranges::none_of(samples, &SampleCounts::has_branches)) {
    diagnostics.Warn(
        "plain samples do not show which way branches went, so the block order is a guess and no "
        "cold part is split off; record with perf record -b or record_branches");
  }
  std::deque<SampledBinary> sampled;
  std::vector<PlacedBinary> placed;
  for (size_t i = 0; i < binaries.size(); ++i) {
    const auto find = [&](const SampledBinary& one) { return SampledAndMapped(one, maps[i]); };
    sampled.push_back(CountSamples(binaries[i], std::move(samples[i]), read, find, diagnostics));
    ReportUnplaced(sampled.back(), "block address map",
                   "build all of it with -fbasic-block-address-map, or under LTO with "
                   "-Wl,--lto-basic-block-address-map",
                   diagnostics);
    placed.push_back(LayOut(sampled.back(), maps[i], options, read.jobs, diagnostics));
  }
  TellNamesakesApart(placed, options.names_all_units, read.jobs, diagnostics);

  std::vector<ListedFunction> functions;
  for (PlacedBinary& one : placed) std::ranges::move(one.placed, std::back_inserter(functions));
  if (std::ranges::all_of(functions,
                          [](const ListedFunction& one) { return one.blocks.empty(); })) {
    Fail(binaries[0].path(),
         ": no sampled function has both a block address map and a name of its own; build all of "
         "it with -g -fbasic-block-address-map, or under LTO with "
         "-Wl,--lto-basic-block-address-map");
  }
  return functions;
}

std::vector<ListedFunction> CreateFunctionOrder(const Binary& binary, const ReadOptions& read,
                                                Diagnostics& diagnostics) {
  CheckSymbols(binary);
  const SampledBinary sampled =
      CountSamples(binary, std::move(ReadSamples({&binary, 1}, read, diagnostics)[0]), read,
                   SampledSymbols, diagnostics);
  const std::vector<SampledFunction>& functions = sampled.code.functions();
  if (functions.empty()) {
    Fail(binary.path(),
         ": no sample is in any of its functions; record a longer run, and keep its local symbols");
  }
  ReportUnplaced(sampled, "symbol", "keep its local symbols", diagnostics);
  std::vector<MovedFunction> hot;
  hot.reserve(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) hot.push_back({i, MainSize(functions[i].function)});
  OrderFunctions(hot, sampled.code, sampled.counts);
  diagnostics.EndPhase("order the functions");
  WarnOfWhatDefeatsAnOrder(binary, sampled.symbols, sampled.code, hot, read.jobs, diagnostics);

  std::vector<ListedFunction> placed;
  for (const MovedFunction& one : hot) {
    const Function& function = functions[one.index].function;
    placed.push_back({ListableNames(function), function.ranges.size() > 1});
  }
  return placed;
}

}  // namespace fdo
