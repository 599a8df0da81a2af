#include "gcc/bootstrap.h"

#include "base/text.h"

namespace fdo {

std::string_view BootstrapCompilerOf(std::string_view profile_path) {
  const std::string_view file = BaseName(profile_path);
  const std::string_view compiler = file.substr(0, file.find_first_of("_."));
  const bool is_profiled = compiler == "cc1" || compiler == "cc1plus" || compiler == "lto1";
  return is_profiled && file.ends_with(".fda") ? compiler : "";
}

}  // namespace fdo
