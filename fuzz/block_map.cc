// The blocks of a map that the reader accepts lie in order.

#include "layout/block_map.h"

#include "fuzz/fuzz_input.h"

void fdo::FuzzOne(std::string_view bytes) {
  std::vector<MappedFunction> functions;
  ParseBlockMap({bytes, "fuzz"}, "fuzz", 8, {{2, 0x1000}}, functions);
  for (const MappedFunction& function : functions) {
    if (function.parts.empty()) std::abort();
    for (const MappedPart& part : function.parts) {
      ElfAddress end = part.at(0).code.begin;
      for (const MappedBlock& block : part) {
        if (block.code.begin < end || block.code.end < block.code.begin) std::abort();
        end = block.code.end;
      }
    }
  }
}
