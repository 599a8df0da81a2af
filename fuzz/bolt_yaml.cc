// Whatever the reader accepts must keep its counts when it is written and read again.

#include "formats/bolt_yaml.h"

#include "fuzz/fuzz_input.h"
#include "model/profile_view.h"

namespace {

fdo::Count Total(const fdo::BlockProfile& profile) {
  fdo::Count total = 0;
  for (const auto& [version, function] : profile.functions) fdo::AddTo(total, TotalOf(function));
  return total;
}

}  // namespace

void fdo::FuzzOne(std::string_view bytes) {
  LooksLikeBoltYaml(bytes);
  BlockProfile profile = ParseBoltYaml(bytes, "fuzz");
  ViewOfBlocks(profile);
  KeepHeaviestVersions(profile);
  if (Total(ParseBoltYaml(SerializeBoltYaml(profile), "written")) != Total(profile)) std::abort();

  BlockProfile added = profile;
  AddProfile(added, profile);
  BlockProfile weighted;
  AddProfile(weighted, profile, 2);
  if (added != weighted) std::abort();
}
