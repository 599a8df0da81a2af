#include "report/disassembly.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "addr2line.h"
#include "base/error.h"
#include "code/disassembler.h"
#include "model/labels.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {
namespace {

constexpr size_t kCountWidth = 12;
constexpr size_t kAddressWidth = 8;
constexpr size_t kInstructionWidth = 39;
constexpr size_t kPrintedAtOnce = 1 << 20;

std::string RightAligned(const std::string& text, size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

// "leaf:1 @ caller:3.2", with the discriminators as the line table has them.
std::string InlineStack(const SourceMap& source, ElfAddress address) {
  const SourceSpan& span = source.SpanAt(address);
  std::string text;
  Location location{source.LineOffset(span.scope, span.line), span.discriminator};
  for (ScopeId id = span.scope;; id = source.scopes[id].parent) {
    const Scope& scope = source.scopes[id];
    StrAppend(text, Printable(scope.declaration->name), ':', LocationLabel(location));
    if (id == kFunctionScope) return text;
    text += " @ ";
    location = {source.LineOffset(scope.parent, scope.call_line), scope.call_discriminator};
  }
}

std::string DescribeProbe(const Probe& probe) {
  constexpr std::array<std::string_view, 3> kKinds = {"Block", "IndirectCall", "DirectCall"};
  std::string text =
      StrCat(" [Probe]:\tFUNC: ", Printable(probe.scope->name), " Index: ", probe.index);
  if (probe.discriminator != 0) StrAppend(text, "  Discriminator: ", probe.discriminator);
  StrAppend(text, "  Type: ", kKinds[static_cast<size_t>(probe.kind)]);
  std::string callers;
  for (const ProbeScope* scope = probe.scope; scope->parent != nullptr; scope = scope->parent) {
    callers.insert(0, StrCat(" @ ", Printable(scope->parent->name), ':', scope->call_index));
  }
  return StrCat(text, callers.empty() ? "" : "  Inlined:", callers, '\n');
}

class Listing {
 public:
  Listing(const Binary& binary, const SampledBinary* sampled, const DisassemblyOptions& options,
          OutputFile& out)
      : binary_(binary),
        sampled_(sampled),
        options_(options),
        out_(out),
        symbols_(binary),
        disassembler_(binary.elf().architecture()) {
    ChooseCode();
  }

  void ReadSource(Diagnostics& diagnostics) {
    std::vector<ElfAddress> addresses;
    for (const Function& function : symbols_.functions()) {
      if (chosen_.Find(function.entry) != nullptr) addresses.push_back(function.entry);
    }
    functions_ = Addr2line(binary_, symbols_, addresses, {.jobs = options_.jobs}, diagnostics);
    for (const SampledFunction& one : functions_) {
      for (const AddressRange range : one.function.ranges) sources_.Add(range, &one.source);
    }
    sources_.Freeze();
  }

  void ReadProbes() {
    const ProbeSections sections = FindProbeSections(binary_);
    if (sections.probes.empty()) {
      Fail(binary_.path(), ": has no pseudo probes; build it with -fpseudo-probe-for-profiling");
    }
    probes_.emplace(sections, binary_.ReadSymbols(), chosen_);
    std::map<uint64_t, const ProbeScope*> described;
    for (const ProbeScope& scope : probes_->scopes()) {
      if (!scope.name.empty()) described[scope.guid] = &scope;
    }
    text_ += "Pseudo Probe Desc:\n";
    for (const auto& [guid, scope] : described) {
      StrAppend(text_, "GUID: ", guid, " Name: ", Printable(scope->name),
                "\nHash: ", scope->checksum, '\n');
    }
  }

  void Print() {
    StrAppend(text_, "\nDisassembly of ", Printable(binary_.path()), ":\n");
    for (const ElfSection& section : binary_.elf().sections()) {
      if (section.executable()) PrintSection(section);
    }
    out_.Append(text_);
  }

 private:
  void ChooseCode() {
    for (const ElfSymbol& symbol : binary_.ReadSymbols()) {
      // Names that start with '$' only mark code and data on Arm.
      if (symbol.section == SHN_UNDEF || symbol.name.empty() || symbol.name[0] == '$') continue;
      if (symbol.type == STT_NOTYPE || symbol.type == STT_FUNC)
        labels_.emplace(symbol.address, symbol.name);
    }
    std::set<std::string, std::less<>> missing = options_.functions;
    for (const Function& function : symbols_.functions()) {
      labels_[function.entry] = function.name;
      std::vector<std::string_view> names = function.aliases;
      names.push_back(function.name);
      const bool is_named = std::erase_if(names, [&](std::string_view name) {
                              missing.erase(std::string(name));
                              return options_.functions.contains(name);
                            }) > 0;
      for (const AddressRange range : function.ranges) {
        if (is_named) chosen_.Add(range, true);
      }
    }
    if (!missing.empty()) {
      Fail(binary_.path(), ": has no function called ", Quote(*missing.begin()),
           "; give --disassemble_functions the names as nm prints them");
    }
    if (options_.functions.empty()) chosen_.Add({0, kExternalAddress}, true);
    chosen_.Freeze();
  }

  void PrintSection(const ElfSection& section) {
    const AddressRange all = section.addresses;
    std::string heading = StrCat("\nDisassembly of section ", Printable(section.name), " [0x",
                                 Hex(all.begin), ", 0x", Hex(all.end), "]:\n");
    for (ElfAddress begin = all.begin, end = 0; begin < all.end; begin = end) {
      const auto next = labels_.upper_bound(begin);
      end = next == labels_.end() ? all.end : std::min(next->first, all.end);
      if (chosen_.Find(begin) == nullptr) continue;
      const auto label = labels_.find(begin);
      StrAppend(text_, std::exchange(heading, ""), "\n<",
                Printable(label == labels_.end() ? section.name : label->second), ">:\n");
      std::string_view code = binary_.elf().BytesAt({begin, end});
      for (ElfAddress address = begin; !code.empty();) {
        const Instruction instruction = disassembler_.Decode(code, address);
        PrintInstruction(instruction, code);
        code.remove_prefix(instruction.size);
        address = instruction.end();
      }
    }
  }

  void PrintInstruction(const Instruction& instruction, std::string_view code) {
    const ElfAddress address = instruction.address;
    if (probes_) {
      for (const Probe& probe : probes_->In(address, address)) text_ += DescribeProbe(probe);
    }
    if (sampled_ != nullptr) {
      StrAppend(text_, RightAligned(StrCat(CountOf(instruction)), kCountWidth), ' ');
    }
    std::string assembly = disassembler_.Print(code, address);
    if (const auto* source = sources_.Find(address)) {
      assembly.resize(std::max(assembly.size() + 1, kInstructionWidth), ' ');
      assembly += InlineStack(*source->value, address);
    }
    StrAppend(text_, RightAligned(Hex(address), kAddressWidth), ":\t", assembly, '\n');
    if (text_.size() <= kPrintedAtOnce) return;
    out_.Append(text_);
    text_.clear();
  }

  // Executions with branch stacks, and otherwise the samples themselves.
  Count CountOf(const Instruction& instruction) const {
    const std::vector<HitCount>& hits = sampled_->samples.hits;
    Count sum = 0;
    for (auto hit = std::ranges::lower_bound(hits, instruction.address, {}, &HitCount::address);
         hit != hits.end() && hit->address < instruction.end(); ++hit) {
      AddTo(sum, hit->count);
    }
    const SampledFunction* function = sampled_->code.Find(instruction.address);
    if (!hits.empty() || function == nullptr) return sum;
    const FunctionCounts& counts = sampled_->counts.functions[sampled_->code.IndexOf(*function)];
    const std::optional<size_t> index = function->InstructionAt(instruction.address);
    return index && !counts.instructions.empty() ? counts.instructions[*index] : 0;
  }

  const Binary& binary_;
  const SampledBinary* sampled_;
  const DisassemblyOptions& options_;
  OutputFile& out_;
  SymbolMap symbols_;
  Disassembler disassembler_;
  std::map<ElfAddress, std::string_view> labels_;
  IntervalMap<bool> chosen_;
  std::vector<SampledFunction> functions_;
  IntervalMap<const SourceMap*> sources_;
  std::optional<PseudoProbes> probes_;
  std::string text_;
};

}  // namespace

void PrintDisassembly(const Binary& binary, const SampledBinary* sampled,
                      const DisassemblyOptions& options, OutputFile& out,
                      Diagnostics& diagnostics) {
  if (binary.elf().architecture() == Architecture::kOther) {
    Fail(binary.path(), ": only x86 and AArch64 code can be disassembled; use objdump");
  }
  Listing listing(binary, sampled, options, out);
  if (options.source_locations) listing.ReadSource(diagnostics);
  if (options.pseudo_probes) listing.ReadProbes();
  listing.Print();
}

}  // namespace fdo
