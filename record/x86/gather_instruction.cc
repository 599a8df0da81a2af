#include "record/x86/gather_instruction.h"

#include <cpuid.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/byte_cursor.h"

namespace fdo {
namespace {

using Vector = std::array<char, 64>;

// The registers in an XSAVE area, where each extension added its own part of them.
class VectorRegisters {
 public:
  explicit VectorRegisters(char* state) : state_(state) {}

  static bool Exist(bool evex) { return OffsetOf(evex ? kMasks : kAvx) != 0; }

  Vector Get(int index) {
    Vector value{};
    ForEachPiece(index, [&](Part, const char* piece, size_t at, size_t size) {
      std::memcpy(&value[at], piece, size);
    });
    return value;
  }

  void Set(int index, const Vector& value) {
    constexpr size_t kPartsInUse = 512;
    ForEachPiece(index, [&](Part part, char* piece, size_t at, size_t size) {
      std::memcpy(piece, &value[at], size);
      if (value != Vector{}) state_[kPartsInUse] |= 1 << part;
    });
  }

  // Returns the mask register's value and clears it.
  uint64_t TakeMask(int index) {
    char* mask = state_ + OffsetOf(kMasks) + 8 * index;
    const auto value = Load<uint64_t>(mask);
    std::memset(mask, 0, 8);
    return value;
  }

 private:
  enum Part : uint8_t { kSse = 1, kAvx = 2, kMasks = 5, kUpperHalves = 6, kUpperRegisters = 7 };

  // Zero if the system has not enabled the part.
  static unsigned OffsetOf(Part part) {
    static const std::array<unsigned, 8> kOffsets = [] {
      std::array<unsigned, 8> offsets{0, 160};
      const int parts = __builtin_cpu_supports("avx512f") ? 8
                        : __builtin_cpu_supports("avx")   ? 3
                                                          : 2;
      unsigned unused[3];
      for (int i = kAvx; i < parts; ++i) {
        __get_cpuid_count(0xd, i, &unused[0], &offsets[i], &unused[1], &unused[2]);
      }
      return offsets;
    }();
    return kOffsets[part];
  }

  template <class Visitor>
  void ForEachPiece(int index, Visitor visit) {
    const auto piece = [&](Part part, size_t at, size_t size) {
      if (OffsetOf(part) != 0) visit(part, state_ + OffsetOf(part) + size * (index % 16), at, size);
    };
    if (index >= 16) return piece(kUpperRegisters, 0, 64);
    piece(kSse, 0, 16);
    piece(kAvx, 16, 16);
    piece(kUpperHalves, 32, 32);
  }

  char* state_;
};

int64_t SignedElement(const Vector& vector, size_t index, size_t size) {
  if (size == 4) return static_cast<int32_t>(Load<uint32_t>(&vector[4 * index]));
  return Load<uint64_t>(&vector[8 * index]);
}

}  // namespace

bool RunGatherOrScatter(const X86Instruction& instruction, Machine& machine, ShadowMemory& memory) {
  const X86Instruction& in = instruction;
  const bool evex = in.encoding == X86Instruction::Encoding::kEvex;
  const auto* payload = reinterpret_cast<const uint8_t*>(&in.bytes[in.prefix_size + 1]);
  const size_t width = 16 << (evex ? payload[2] >> 5 & 3 : payload[1] >> 2 & 1);
  if (width > sizeof(Vector) || !VectorRegisters::Exist(evex)) return false;
  const size_t size = in.wide ? 8 : 4;
  const size_t index_size = (in.opcode & 1) != 0 ? 8 : 4;
  const size_t count = width / std::max(size, index_size);
  const bool stores = in.opcode >= 0xa0;

  // EVEX has a fifth bit for both registers. An index of 4, which elsewhere means none, is valid.
  const int data_register = in.reg + (evex ? ~payload[0] & 16 : 0);
  const int index_register = (in.index == X86Instruction::kNoRegister ? 4 : in.index) +
                             (evex ? (~payload[2] & 8) << 1 : 0);
  VectorRegisters registers(machine.vector_state);
  const Vector indices = registers.Get(index_register);
  const Vector signs = registers.Get(in.vvvv);
  const uint64_t mask = evex ? registers.TakeMask(payload[2] & 7) : 0;
  Vector data = registers.Get(data_register);

  machine.registers[kRsp] = machine.stack_pointer;
  const uint64_t base = (in.base == X86Instruction::kNoRegister ? 0 : machine.registers[in.base]) +
                        in.displacement * (in.scaled_displacement ? size : 1);
  for (size_t i = 0; i < count; ++i) {
    if (evex ? (mask >> i & 1) == 0 : SignedElement(signs, i, size) >= 0) continue;
    char* element = memory.Find(base + (SignedElement(indices, i, index_size) << in.scale_log2));
    if (element == nullptr) return false;
    std::memcpy(stores ? element : &data[i * size], stores ? &data[i * size] : element, size);
  }
  if (stores) return true;
  std::fill(data.begin() + count * size, data.end(), 0);
  registers.Set(data_register, data);
  if (!evex) registers.Set(in.vvvv, {});
  return true;
}

}  // namespace fdo
