#include "rebase/outliner.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "addr2line.h"
#include "base/error.h"
#include "base/parallel.h"
#include "bolt/plt.h"
#include "code/disassembler.h"
#include "gcc/dialect.h"
#include "model/rename.h"
#include "model/walk.h"
#include "symbolize/pseudo_probes.h"
#include "symbolize/symbol_map.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

template <class Item>
void SortUnique(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

Feature MakeFeature(FeatureKind kind, std::string_view bytes) {
  const uint32_t hash = StableHash(bytes) & ((1 << kFeatureHashBits) - 1);
  return static_cast<uint32_t>(kind) << kFeatureHashBits | hash;
}

// The register allocator and the layout put these anywhere, so they say little of the source.
bool MovesData(std::string_view operation) {
  constexpr std::array<std::string_view, 12> kPrefixes = {
      "MOV", "LEA", "PUSH", "POP", "JMP", "XOR", "RET", "LDR", "STR", "LDP", "STP", "ORR"};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return operation.starts_with(prefix); });
}

class FeatureReader {
 public:
  explicit FeatureReader(const ElfFile& elf) : elf_(elf), disassembler_(elf.architecture()) {}

  // Calls `add(feature)` for each feature of the instruction.
  void Read(const Instruction& instruction, const auto& add) {
    disassembler_.Describe(elf_.BytesAt({instruction.address, instruction.end()}), operation_);
    const std::string_view name = operation_.name;
    if (name.starts_with("NOOP") || name == "HINT") return;
    add(MakeFeature(MovesData(name) ? FeatureKind::kDataMove : FeatureKind::kOperation, name));
    if (name.starts_with("ADR")) return;
    for (const int64_t constant : operation_.constants) {
      // Every x86 memory operand has a scale of 1 and an offset of 0 unless it says otherwise.
      if (constant == 0 || constant == 1 || IsAddress(constant)) continue;
      add(MakeFeature(FeatureKind::kConstant, std::to_string(constant)));
    }
  }

 private:
  bool IsAddress(ElfAddress value) const {
    constexpr ElfAddress kLowestFixedAddress = 0x200000;
    return value >= kLowestFixedAddress &&
           std::ranges::any_of(elf_.sections(), [&](const ElfSection& section) {
             return section.addresses.begin >= kLowestFixedAddress &&
                    section.addresses.Contains(value);
           });
  }

  const ElfFile& elf_;
  Disassembler disassembler_;
  Operation operation_;
};

// What one function of the binary says about the places of source functions.
struct Observations {
  std::vector<std::tuple<FunctionId, Location, Feature>> features;
  std::vector<std::tuple<FunctionId, Location, OutlinedCall>> calls;  // No callee: indirect.
  std::vector<std::pair<FunctionId, Location>> places;
};

class Outliner {
 public:
  Outliner(const OutlineRequest& request, Diagnostics& diagnostics)
      : request_(request), diagnostics_(diagnostics) {
    build_.outline.keying = request.keying;
    for (const auto& [context, function] : request.profile.functions) {
      wanted_.insert(StemOf(context.function));
      for (const CallerFrame& frame : context.callers) wanted_.insert(StemOf(frame.function));
    }
    ForEachInstance(request.profile, [&](Name name, const FunctionProfile& function) {
      if (function.total > 0) wanted_.insert(StemOf(name));
    });
  }

  void Add(const Binary& binary) {
    const SymbolMap symbols(binary);
    OutlinedBuild::Part& part = build_.parts.emplace_back();
    part.code = SampledCode(FindFunctions(binary, symbols), binary.elf(), symbols, request_.jobs);
    part.placed = request_.keying == Keying::kProbes
                      ? PlaceProbes(binary, part.code, part.probe_names)
                      : PlaceLines(part.code, PolicyFor(part.code), request_.jobs);
    ListCopies(part);
    Observe(binary, symbols, part);
    diagnostics_.EndPhase("outline the code");
  }

  OutlinedBuild Finish() {
    Outline& outline = build_.outline;
    SortUnique(outline.symbols);
    outline.compiler = MainCompiler();
    std::vector<Observations> by_function(outline.functions.size());
    for (const Observations& some : observations_) {
      for (const auto& one : some.features) by_function[std::get<0>(one)].features.push_back(one);
      for (const auto& one : some.calls) by_function[std::get<0>(one)].calls.push_back(one);
      for (const auto& one : some.places) by_function[one.first].places.push_back(one);
    }
    ParallelFor(request_.jobs, by_function.size(), [&](size_t id, int) {
      outline.functions[id].places = ListPlaces(std::move(by_function[id]));
    });
    AddFoldedFunctions();
    diagnostics_.EndPhase("list the places");
    return std::move(build_);
  }

 private:
  bool IsWanted(std::string_view symbol) const {
    const std::string_view stem = StemOf(symbol);
    if (request_.earlier != nullptr && !request_.earlier->HasSymbol(stem)) return true;
    if (!request_.profile.traits.md5_names) return wanted_.contains(stem);
    return wanted_.contains(Md5Name(llvm_policy_.name({.name = std::string(symbol)}, true)));
  }

  std::vector<SampledFunction> FindFunctions(const Binary& binary, const SymbolMap& symbols) {
    std::vector<ElfAddress> entries;
    for (const Function& function : symbols.functions()) {
      bool wanted = false;
      const auto see = [&](std::string_view symbol) {
        build_.outline.symbols.push_back(StableHash(StemOf(symbol)));
        wanted = wanted || IsWanted(symbol);
      };
      see(function.name);
      std::ranges::for_each(function.aliases, see);
      if (wanted) entries.push_back(function.entry);
    }
    diagnostics_.EndPhase("read the symbols");
    if (request_.keying != Keying::kProbes) {
      return Addr2line(binary, symbols, entries, {.with_files = true, .jobs = request_.jobs},
                       diagnostics_);
    }
    if (FindProbeSections(binary).descriptors.empty()) {
      Fail(binary.path(), ": has no pseudo probes, but the profile is keyed by them; build it ",
           "with -fpseudo-probe-for-profiling");
    }
    std::vector<SampledFunction> functions;
    for (const Function* symbol : symbols.HotFunctions(entries)) {
      functions.emplace_back().function = *symbol;
    }
    return functions;
  }

  CountingPolicy PolicyFor(const SampledCode& code) {
    for (const SampledFunction& function : code.functions()) {
      AddTo(compilers_[function.source.unit->compiler], function.instructions.size());
    }
    if (request_.keying == Keying::kGccLines) return GccCountingPolicy(LegacyDialect());
    return LlvmCountingPolicy(request_.profile.traits.flow_sensitive ? std::optional(true)
                                                                     : std::nullopt);
  }

  // A program may hold code of several compilers. The one that can read the profile counts.
  Compiler MainCompiler() const {
    const auto reader =
        request_.keying == Keying::kGccLines ? Compiler::Family::kGcc : Compiler::Family::kClang;
    const auto main = std::ranges::max_element(compilers_, {}, [&](const auto& entry) {
      return std::pair(entry.first.family == reader, entry.second);
    });
    return main == compilers_.end() ? Compiler() : main->first;
  }

  // A function that the linker folded into another has a copy of that one's profile.
  void AddFoldedFunctions() {
    for (const OutlinedBuild::Part& part : build_.parts) {
      for (size_t i = 0; i < part.placed.size(); ++i) {
        if (part.placed[i].scopes.empty()) continue;
        const SampledFunction& code = part.code.functions()[i];
        const FunctionId kept = part.placed[i].scopes[kFunctionScope].function;
        for (const std::string& name : code.source.folded) AddTwin(kept, name);
        const Name own = build_.outline.functions[kept].name;
        for (const std::string_view name : FoldedSymbols(code.function, own)) AddTwin(kept, name);
      }
    }
  }

  void AddTwin(FunctionId original, Name name) {
    if (!IsWanted(name) || !by_name_.try_emplace(name).second) return;
    OutlinedFunction twin = build_.outline.functions[original];
    twin.name = name;
    twin.origin_name = {};
    build_.outline.functions.push_back(std::move(twin));
    build_.copies.push_back(build_.copies[original]);
  }

  FunctionId IdOf(const PlacedScope& scope) {
    const auto [known, is_new] = by_declaration_.try_emplace(scope.declaration);
    if (!is_new) return known->second;
    const Declaration& declaration = *scope.declaration;
    const OutlinedFunction function{.name = declaration.name,
                                    .origin_name = declaration.origin_name,
                                    .file = BaseName(declaration.file),
                                    .line = declaration.line,
                                    .has_asm_label = declaration.has_asm_label,
                                    .checksum = scope.checksum};
    std::vector<OutlinedFunction>& functions = build_.outline.functions;
    std::vector<FunctionId>& namesakes = by_name_[function.name];
    for (const FunctionId id : namesakes) {
      if (functions[id].line == function.line && functions[id].file == function.file &&
          functions[id].checksum == function.checksum) {
        return known->second = id;
      }
    }
    namesakes.push_back(functions.size());
    functions.push_back(function);
    stems_.emplace_back(StemOf(function.name));
    build_.copies.emplace_back();
    return known->second = namesakes.back();
  }

  void ListCopies(OutlinedBuild::Part& part) {
    for (size_t i = 0; i < part.placed.size(); ++i) {
      PlacedFunction& placed = part.placed[i];
      for (ScopeId scope = 0; scope < placed.scopes.size(); ++scope) {
        const FunctionId id = placed.scopes[scope].function = IdOf(placed.scopes[scope]);
        build_.copies[id].push_back({&part.code.functions()[i], &placed, scope});
      }
    }
  }

  void Observe(const Binary& binary, const SymbolMap& symbols, const OutlinedBuild::Part& part) {
    std::unordered_map<ElfAddress, Name> stubs;
    for (const PltStub& stub : FindPltStubs(binary.elf())) {
      stubs.try_emplace(stub.address, stub.name.substr(0, stub.name.find('@')));
    }
    const auto callee_at = [&](ElfAddress target) -> OutlinedCall {
      if (const SampledFunction* code = part.code.Find(target)) {
        const PlacedFunction& placed = part.placed[part.code.IndexOf(*code)];
        if (code->function.entry != target) return {};
        if (!placed.scopes.empty()) {
          return {stems_[placed.scopes[0].function], placed.scopes[0].function};
        }
      }
      if (const auto stub = stubs.find(target); stub != stubs.end()) return {stub->second};
      const Function* symbol = symbols.Find(target);
      return {symbol != nullptr && symbol->entry == target ? Name(StemOf(symbol->name)) : Name()};
    };
    const size_t base = observations_.size();
    observations_.resize(base + part.placed.size());
    std::vector<std::optional<FeatureReader>> readers(request_.jobs);
    ParallelFor(request_.jobs, part.placed.size(), [&](size_t i, int worker) {
      if (!readers[worker]) readers[worker].emplace(binary.elf());
      observations_[base + i] =
          ObserveFunction(part.code.functions()[i], part.placed[i], *readers[worker], callee_at);
    });
  }

  Observations ObserveFunction(const SampledFunction& code, const PlacedFunction& placed,
                               FeatureReader& reader, const auto& callee_at) const {
    Observations seen;
    for (ScopeId id = 1; id < placed.scopes.size(); ++id) {
      const PlacedScope& scope = placed.scopes[id];
      const FunctionId caller = placed.scopes[scope.parent].function;
      seen.places.emplace_back(caller, scope.call_site);
      seen.calls.emplace_back(caller, scope.call_site,
                              OutlinedCall{stems_[scope.function], scope.function, true});
    }
    for (const PlacedRun& run : placed.runs) {
      const FunctionId id = placed.scopes[run.scope].function;
      seen.places.emplace_back(id, run.location);
      for (uint32_t i = run.first; i < run.end; ++i) {
        const Instruction& instruction = code.instructions[i];
        if (instruction.flow == Flow::kIndirectCall || instruction.flow == Flow::kIndirectJump) {
          seen.calls.emplace_back(id, run.location, OutlinedCall());
        }
        const bool leaves =
            instruction.flow == Flow::kCall ||
            (instruction.target != 0 && !code.function.Contains(instruction.target));
        const OutlinedCall call = leaves ? callee_at(instruction.target) : OutlinedCall();
        // A call counts the same whether or not it was inlined.
        if (call.callee.empty()) {
          reader.Read(instruction, [&](Feature feature) {
            seen.features.emplace_back(id, run.location, feature);
          });
        } else if (run.owns_calls) {
          seen.calls.emplace_back(id, run.location, call);
        }
      }
    }
    SortUnique(seen.features);
    SortUnique(seen.places);
    return seen;
  }

  static std::vector<Place> ListPlaces(Observations seen) {
    SortUnique(seen.places);
    SortUnique(seen.features);
    SortUnique(seen.calls);
    std::vector<Place> places;
    places.reserve(seen.places.size());
    auto feature = seen.features.begin();
    auto call = seen.calls.begin();
    for (const auto& [id, location] : seen.places) {
      Place& place = places.emplace_back(Place{location});
      for (; feature != seen.features.end() && std::get<1>(*feature) == location; ++feature) {
        place.features.push_back(std::get<2>(*feature));
      }
      for (; call != seen.calls.end() && std::get<1>(*call) == location; ++call) {
        const OutlinedCall& one = std::get<2>(*call);
        place.calls_indirectly |= one.callee.empty();
        if (!one.callee.empty()) place.calls.push_back(one);
      }
    }
    return places;
  }

  const OutlineRequest& request_;
  Diagnostics& diagnostics_;
  const CountingPolicy llvm_policy_ = LlvmCountingPolicy(false);
  std::unordered_set<std::string_view> wanted_;
  OutlinedBuild build_;
  std::map<Compiler, Count> compilers_;
  std::unordered_map<const Declaration*, FunctionId> by_declaration_;
  std::unordered_map<Name, std::vector<FunctionId>> by_name_;
  std::vector<Name> stems_;  // By FunctionId.
  std::vector<Observations> observations_;
};

}  // namespace

Keying KeyingOf(const ProfileFile& profile) {
  if (!HoldsSourceProfile(profile.format)) {
    Fail(profile.view.path, ": is ", profile.view.format,
         ", and only gcov and LLVM sample profiles can be rebased; profile the new build");
  }
  if (profile.encoding.gcov) return Keying::kGccLines;
  return profile.view.keys == KeyKind::kProbes ? Keying::kProbes : Keying::kLlvmLines;
}

OutlinedBuild OutlineBuild(std::span<const Binary> binaries, const OutlineRequest& request,
                           Diagnostics& diagnostics) {
  Outliner outliner(request, diagnostics);
  for (const Binary& binary : binaries) outliner.Add(binary);
  return outliner.Finish();
}

bool RestoreNames(const Outline& outline, SourceProfile& profile) {
  if (!std::exchange(profile.traits.md5_names, false)) return false;
  const CountingPolicy policy = LlvmCountingPolicy(false);
  std::unordered_map<std::string, std::string> names;
  for (const OutlinedFunction& function : outline.functions) {
    const std::string name = policy.name(function.declaration(), /*inlined=*/true);
    names.try_emplace(Md5Name(name), name);
  }
  RenameFunctions(profile, [&](const std::string& name) {
    return names.try_emplace(name, name).first->second;
  });
  return true;
}

}  // namespace fdo
