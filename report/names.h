// Function names as people read them.

#ifndef FDO_REPORT_NAMES_H_
#define FDO_REPORT_NAMES_H_

#include <string>
#include <string_view>

namespace fdo {

// Keeps what profiles put around a mangled name: "file.cc;" before it, and "/1", "@PLT" or
// ".part.0" after it, but not the long hash of ".__uniq.N". Any other name stays as it is.
std::string Demangle(std::string_view name);

}  // namespace fdo

#endif  // FDO_REPORT_NAMES_H_
