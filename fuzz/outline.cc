// An outline that the reader accepts must survive being written, and being matched with itself.

#include <glog/logging.h>

#include "fuzz/fuzz_input.h"
#include "rebase/correspondence.h"
#include "rebase/outline_file.h"

void fdo::FuzzOne(std::string_view bytes) {
  // Few mutations of a file get past its compression, so other input is taken for the body.
  const Outline outline = LooksLikeOutline(bytes) ? ParseOutline(bytes, "input")
                                                  : ParseOutlineBody(std::string(bytes), "input");
  const auto rewrite = [&]() noexcept { return ParseOutline(SerializeOutline(outline), "output"); };
  CHECK(rewrite() == outline);

  Outline edited = outline;
  for (OutlinedFunction& function : edited.functions) {
    if (!function.places.empty()) function.places.erase(function.places.begin());
    if (function.line % 2 != 0) function.name = StrCat(function.name, '2');
    ++function.checksum;
  }
  const Correspondence builds(outline, edited, 1);
}
