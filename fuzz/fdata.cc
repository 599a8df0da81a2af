// Whatever the reader accepts must survive being written, read again and added to itself.

#include "formats/fdata.h"

#include "fuzz/fuzz_input.h"

void fdo::FuzzOne(std::string_view bytes) {
  const bool recognised = LooksLikeFdata(bytes);
  const BranchProfile profile = ParseFdata(bytes, "fuzz");
  if (!recognised && profile.traits == BranchTraits()) std::abort();
  try {
    if (ParseFdata(SerializeFdata(profile), "written") != profile) std::abort();
  } catch (const Error&) {
    std::abort();
  }

  BranchProfile added = profile;
  AddProfile(added, profile);
  BranchProfile weighted{.traits = profile.traits};
  AddProfile(weighted, profile, 2);
  if (added != weighted) std::abort();
}
