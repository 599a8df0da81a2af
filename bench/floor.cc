// The work that no converter can avoid, and nothing else, on every core. The benchmarks time it.
//
//   speed_floor read FILE...   loads a byte of each cache line
//   speed_floor inflate ELF    inflates the debug sections that we read, and keeps nothing

#include <atomic>
#include <cstdio>
#include <deque>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "symbolize/dwarf_sections.h"

namespace fdo {
namespace {

uint64_t ReadFiles(const std::vector<std::string>& paths) {
  constexpr size_t kBlock = 4 << 20;
  std::deque<MappedFile> files;
  std::vector<std::pair<const MappedFile*, std::string_view>> blocks;
  for (const std::string& path : paths) {
    const MappedFile& file = files.emplace_back(path);
    for (size_t at = 0; at < file.bytes().size(); at += kBlock) {
      blocks.emplace_back(&file, file.bytes().substr(at, kBlock));
    }
  }
  std::atomic<uint64_t> total = 0;
  ParallelFor(AvailableCpus(), blocks.size(), [&](size_t i, int) {
    const auto& [file, block] = blocks[i];
    uint64_t sum = 0;
    for (size_t at = 0; at < block.size(); at += 64) sum += static_cast<uint8_t>(block[at]);
    total += sum;
    file->Release(block);
  });
  return total;
}

uint64_t InflateSections(const std::string& path) {
  const ElfFile elf(path);
  std::atomic<uint64_t> total = 0;
  ParallelFor(AvailableCpus(), DwarfSections::kCount, [&](size_t id, int) {
    const ElfSection* section = DwarfSections::Find(elf, static_cast<DwarfSections::Id>(id));
    if (section == nullptr || !IsCompressed(*section)) return;
    auto [inflater, stream, left] = PackedSection(elf, *section);
    total += left;
    std::vector<char> buffer(1 << 20);
    while (left > 0) {
      const Inflater::Progress step = inflater->Run(stream.substr(0, buffer.size()), buffer);
      if (step.failed || step.read + step.written == 0 || step.written > left) {
        Fail(path, ": ", section->name, " does not inflate");
      }
      stream.remove_prefix(step.read);
      left -= step.written;
    }
  });
  if (total == 0) Fail(path, ": has no compressed debug sections");
  return total;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  try {
    const std::string mode = argc > 2 ? argv[1] : "";
    if (mode != "read" && mode != "inflate")
      fdo::Fail("usage: speed_floor read FILE... | inflate ELF");
    const uint64_t result =
        mode == "read" ? fdo::ReadFiles({argv + 2, argv + argc}) : fdo::InflateSections(argv[2]);
    std::puts(std::to_string(result).c_str());
  } catch (const fdo::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
