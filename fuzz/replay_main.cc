// Stands in for libFuzzer: runs a target once on each file named.

#include <cstdint>
#include <span>

#include "base/mapped_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  for (const char* path : std::span(argv + 1, argv + argc)) {
    const fdo::MappedFile file(path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(file.bytes().data()),
                           file.bytes().size());
  }
}
