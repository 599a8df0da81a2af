// Whatever the gcov reader accepts must print, and must keep its bytes once it has been written.

#include <glog/logging.h>

#include "formats/gcov_dump.h"
#include "formats/gcov_reader.h"
#include "formats/gcov_writer.h"
#include "fuzz/fuzz_input.h"

void fdo::FuzzOne(std::string_view bytes) {
  const GcovFile input = ReadGcov(bytes, "input");
  DumpGcovText(input.profile);
  const auto rewrite = [&](const std::string& file) noexcept {
    return SerializeGcov(ReadGcov(file, "output").profile, input.version);
  };
  // The first writing clamps counts, which may change the order of records.
  const std::string written = rewrite(SerializeGcov(input.profile, input.version));
  CHECK(rewrite(written) == written);
}
