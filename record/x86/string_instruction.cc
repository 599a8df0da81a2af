#include "record/x86/string_instruction.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace fdo {
namespace {

enum StringOperation : uint8_t {
  kMove = 0xa4,
  kCompare = 0xa6,
  kStore = 0xaa,
  kLoad = 0xac,
  kScan = 0xae
};

constexpr uint64_t kZeroFlag = 0x40;
constexpr uint64_t kDirectionFlag = 0x400;

uint64_t Element(const void* bytes, size_t size) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

// The flags after CMP.
uint64_t Compare(uint64_t a, uint64_t b, size_t size, uint64_t flags) {
  const uint64_t difference = a - b;
  const auto sign = [&](uint64_t value) { return value >> (8 * size - 1) & 1; };
  const uint64_t even = ~std::popcount(difference & 0xff) & 1;
  return (flags & kDirectionFlag) | (a < b ? 1 : 0) | even << 2 | ((a ^ b ^ difference) & 0x10) |
         (a == b ? kZeroFlag : 0) | sign(difference) << 7 | sign((a ^ b) & (a ^ difference)) << 11;
}

// How many elements from `address` up start in its page.
uint64_t ElementsInPage(uint64_t address, size_t size) {
  return (ShadowMemory::kPageSize - address % ShadowMemory::kPageSize + size - 1) / size;
}

void Perform(StringOperation operation, const char* source, char* destination, size_t size,
             uint64_t count, Machine& machine) {
  uint64_t& accumulator = machine.registers[kRax];
  switch (operation) {
    case kMove:
      std::memmove(destination, source, size * count);
      break;
    case kStore:
      std::memcpy(destination, &accumulator, size);
      for (size_t done = size; done < size * count; done *= 2) {
        std::memcpy(destination + done, destination, std::min(done, size * count - done));
      }
      break;
    case kLoad:
      if (size == 4) accumulator = 0;
      std::memcpy(&accumulator, source, size);
      break;
    case kCompare:
    case kScan:
      machine.flags =
          Compare(operation == kScan ? Element(&accumulator, size) : Element(source, size),
                  Element(destination, size), size, machine.flags);
  }
}

}  // namespace

StringOutcome RunString(const X86Instruction& instruction, Machine& machine, ShadowMemory& memory) {
  constexpr uint64_t kMostBytes = 1 << 20;
  const auto operation = static_cast<StringOperation>(instruction.opcode & ~1);
  const size_t word = instruction.wide ? 8 : instruction.short_operand ? 2 : 4;
  const size_t size = (instruction.opcode & 1) != 0 ? word : 1;
  const bool has_source = operation != kStore && operation != kScan;
  const bool has_destination = operation != kLoad;
  const bool backward = (machine.flags & kDirectionFlag) != 0;
  uint64_t& from = machine.registers[kRsi];
  uint64_t& to = machine.registers[kRdi];
  uint64_t once = 1;
  uint64_t& left = instruction.repeat != 0 ? machine.registers[kRcx] : once;

  for (uint64_t done = 0; left > 0;) {
    if (done >= kMostBytes) return StringOutcome::kUnfinished;
    const char* source = memory.Find(has_source ? from : to);
    char* destination = memory.Find(has_destination ? to : from);
    if (source == nullptr || destination == nullptr) return StringOutcome::kFault;

    uint64_t count = 1;
    if (!backward && (operation == kMove || operation == kStore)) {
      count = std::min(left, ElementsInPage(to, size));
      // A move that overlaps must read what it has just written.
      if (has_source) {
        count = std::min({count, ElementsInPage(from, size), std::max(1UL, (to - from) / size)});
      }
    }
    Perform(operation, source, destination, size, count, machine);
    const uint64_t step = backward ? -size : size * count;
    if (has_source) from += step;
    if (has_destination) to += step;
    left -= count;
    done += size * count;
    const bool compares = operation == kCompare || operation == kScan;
    if (compares && ((machine.flags & kZeroFlag) != 0) != (instruction.repeat == 0xf3)) break;
  }
  return StringOutcome::kDone;
}

}  // namespace fdo
