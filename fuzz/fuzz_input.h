// What fuzz targets share.

#ifndef FDO_FUZZ_FUZZ_INPUT_H_
#define FDO_FUZZ_FUZZ_INPUT_H_

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace fdo {

// A file in memory, for parsers that take a path.
class FuzzFile {
 public:
  explicit FuzzFile(std::string_view bytes) : file_(memfd_create("fuzz", 0)) {
    if (!file_.WriteAll(bytes)) std::abort();
  }
  std::string path() const { return StrCat("/proc/self/fd/", file_.get()); }

 private:
  FileDescriptor file_;
};

// Each target defines this. Refusing the input with an Error is a pass.
void FuzzOne(std::string_view bytes);

}  // namespace fdo

// Each target is one file, and libFuzzer needs the symbol.
// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    fdo::FuzzOne({reinterpret_cast<const char*>(data), size});
  } catch (const fdo::Error&) {
    return 0;
  }
  return 0;
}

#endif  // FDO_FUZZ_FUZZ_INPUT_H_
