#include "code/disassembler.h"

#include <glog/logging.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>
#include <mutex>

#include "base/llvm_compat.h"
#include "base/text.h"

namespace fdo {
namespace {

void RegisterTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
  });
}

const char* TripleOf(Architecture architecture) {
  if (architecture == Architecture::kAArch64) return "aarch64-linux-gnu";
  return architecture == Architecture::kI386 ? "i386-linux-gnu" : "x86_64-linux-gnu";
}

Flow FlowOf(const llvm::MCInstrDesc& description, bool direct) {
  if (description.isReturn()) return Flow::kReturn;
  if (description.isCall()) return direct ? Flow::kCall : Flow::kIndirectCall;
  if (description.isIndirectBranch()) return Flow::kIndirectJump;
  if (description.isConditionalBranch()) return Flow::kConditionalJump;
  if (description.isUnconditionalBranch()) return Flow::kJump;
  return description.isTrap() ? Flow::kTrap : Flow::kNext;
}

}  // namespace

struct Disassembler::Target {
  explicit Target(Architecture architecture) : triple(TripleOf(architecture)) {
    RegisterTargets();
    const LlvmTargetName name(TripleOf(architecture));
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(name, error);
    CHECK(target != nullptr) << error;
    registers.reset(target->createMCRegInfo(name));
    syntax.reset(target->createMCAsmInfo(*registers, name, options));
    subtarget.reset(target->createMCSubtargetInfo(name, "", triple.isAArch64() ? "+all" : ""));
    opcodes.reset(target->createMCInstrInfo());
    analysis.reset(target->createMCInstrAnalysis(opcodes.get()));
    context =
        std::make_unique<llvm::MCContext>(triple, syntax.get(), registers.get(), subtarget.get());
    decoder.reset(target->createMCDisassembler(*subtarget, *context));
    printer.reset(target->createMCInstPrinter(triple, 0, *syntax, *opcodes, *registers));
    printer->setPrintBranchImmAsAddress(true);
  }

  // Sets `size` even when it fails.
  bool Decode(std::string_view code, ElfAddress address, llvm::MCInst& decoded,
              uint64_t& size) const {
    const bool valid =
        decoder->getInstruction(decoded, size, llvm::arrayRefFromStringRef(code), address,
                                llvm::nulls()) != llvm::MCDisassembler::Fail;
    if (!valid || size == 0) size = std::min<uint64_t>(triple.isAArch64() ? 4 : 1, code.size());
    return valid;
  }

  std::string_view Mnemonic(const llvm::MCInst& decoded) {
    mnemonics.resize(opcodes->getNumOpcodes());
    std::string& mnemonic = mnemonics[decoded.getOpcode()];
    if (!mnemonic.empty()) return mnemonic;
    if (const char* text = MnemonicOf(*printer, decoded)) mnemonic = text;
    std::erase_if(mnemonic, [](char c) { return llvm::isSpace(c); });
    return mnemonic;
  }

  llvm::Triple triple;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstrInfo> opcodes;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> decoder;
  std::unique_ptr<llvm::MCInstPrinter> printer;
  std::vector<std::string> mnemonics;  // By opcode, as they are met.
};

Disassembler::Disassembler(Architecture architecture)
    : target_(architecture == Architecture::kOther ? nullptr
                                                   : std::make_unique<Target>(architecture)) {}
Disassembler::Disassembler(Disassembler&&) noexcept = default;
Disassembler::~Disassembler() = default;

Instruction Disassembler::Decode(std::string_view code, ElfAddress address) const {
  if (!target_)
    return {address, 0, static_cast<uint8_t>(std::min<size_t>(2, code.size())), Flow::kNext};
  llvm::MCInst decoded;
  uint64_t size = 0;
  const bool valid = target_->Decode(code, address, decoded, size);
  Instruction instruction{address, 0, static_cast<uint8_t>(size), Flow::kInvalid};
  if (!valid) return instruction;
  const llvm::MCInstrDesc& description = target_->opcodes->get(decoded.getOpcode());
  const bool direct = (description.isBranch() || description.isCall()) &&
                      target_->analysis->evaluateBranch(decoded, address, size, instruction.target);
  instruction.flow = FlowOf(description, direct);
  return instruction;
}

void Disassembler::DecodeAll(std::string_view code, ElfAddress address,
                             std::vector<Instruction>& out) const {
  for (size_t at = 0; at < code.size(); at += out.back().size) {
    out.push_back(Decode(code.substr(at), address + at));
  }
}

void Disassembler::Describe(std::string_view code, Operation& operation) const {
  operation.name = {};
  operation.constants.clear();
  llvm::MCInst decoded;
  uint64_t size = 0;
  if (!target_ || !target_->Decode(code, 0, decoded, size)) return;
  // The rest of a name such as ADD32ri gives the kinds of its operands.
  operation.name = target_->opcodes->getName(decoded.getOpcode()).take_while(llvm::isUpper);
  const llvm::MCInstrDesc& description = target_->opcodes->get(decoded.getOpcode());
  if (description.isBranch() || (description.isCall() && decoded.size() == 1)) return;
  bool in_frame = false;
  for (const llvm::MCOperand& operand : decoded) {
    if (operand.isImm()) operation.constants.push_back(operand.getImm());
    if (!operand.isReg()) continue;
    const std::string_view name = target_->registers->getName(operand.getReg());
    in_frame |= name.ends_with("SP") || name == "FP" || name == "RIP";
  }
  if (in_frame) operation.constants.clear();
}

std::string Disassembler::Print(std::string_view code, ElfAddress address) const {
  llvm::MCInst decoded;
  uint64_t size = 0;
  if (!target_ || !target_->Decode(code, address, decoded, size)) return "<unknown>";
  std::string text;
  llvm::raw_string_ostream stream(text);
  // x86 branch offsets count from the end of the instruction.
  const ElfAddress origin = target_->triple.isAArch64() ? address : address + size;
  target_->printer->printInst(&decoded, origin, "", *target_->subtarget, stream);
  return std::string(Trim(text));
}

void Disassembler::Spell(std::string_view code, ElfAddress address, InstructionText& text) const {
  llvm::MCInst decoded;
  uint64_t size = 0;
  text.operands.clear();
  if (!target_ || !target_->Decode(code, address, decoded, size)) {
    text = {};
    return;
  }
  text.opcode = target_->opcodes->getName(decoded.getOpcode());
  text.mnemonic = target_->Mnemonic(decoded);
  const llvm::ArrayRef<llvm::MCOperandInfo> kinds =
      target_->opcodes->get(decoded.getOpcode()).operands();
  // In an x86 address, the base is followed by a scale, an index and the distance.
  constexpr size_t kBaseToDistance = 3;
  size_t distance = decoded.size();
  for (size_t i = 0; i < decoded.size(); ++i) {
    const llvm::MCOperand& operand = decoded.getOperand(i);
    if (operand.isReg()) {
      const unsigned number = operand.getReg();
      text.operands.push_back({number});
      if (number != 0 && number == target_->registers->getProgramCounter())
        distance = i + kBaseToDistance;
    } else if (operand.isImm() &&
               (i >= kinds.size() || kinds[i].OperandType != llvm::MCOI::OPERAND_PCREL)) {
      text.operands.push_back(
          {operand.getImm() + (i == distance ? address + size : 0), i == distance});
    }
  }
  text.is_no_op = text.opcode.starts_with("NOOP") || text.opcode == "NOP" ||
                  (text.opcode == "HINT" && text.operands[0].value == 0);
}

}  // namespace fdo
