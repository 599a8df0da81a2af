#include <llvm/Support/YAMLParser.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "formats/bolt_yaml.h"

namespace fdo {
namespace {

std::string Scalar(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
    return StrCat('"', llvm::yaml::escape(text, /*EscapePrintable=*/false), '"');
  }
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

void AppendUnlessZero(std::string& out, std::string_view before, Count count) {
  if (count != 0) StrAppend(out, before, count);
}

using FunctionIds = std::unordered_map<std::string_view, size_t>;

void AppendBlock(const ProfiledBlock& block, const FunctionIds& ids, std::string& out) {
  StrAppend(out, "      - bid: ", block.index, "\n        insns: ", block.instructions,
            "\n        hash: 0x", Hex(block.hash));
  AppendUnlessZero(out, "\n        exec: ", block.entries);
  AppendUnlessZero(out, "\n        events: ", block.samples);
  for (const BlockCall& call : block.calls) {
    const auto callee = ids.find(call.callee);
    StrAppend(out, &call == block.calls.data() ? "\n        calls: [ " : ", ", "{ off: 0x",
              Hex(call.offset), ", fid: ", callee == ids.end() ? 0 : callee->second);
    AppendUnlessZero(out, ", disc: ", call.entry);
    StrAppend(out, ", cnt: ", call.count);
    AppendUnlessZero(out, ", mis: ", call.mispredicted);
    out += &call == &block.calls.back() ? " } ]" : " }";
  }
  for (const BlockJump& jump : block.successors) {
    StrAppend(out, &jump == block.successors.data() ? "\n        succ: [ " : ", ",
              "{ bid: ", jump.to, ", cnt: ", jump.count);
    AppendUnlessZero(out, ", mis: ", jump.mispredicted);
    out += &jump == &block.successors.back() ? " } ]" : " }";
  }
  out += '\n';
}

}  // namespace

// LLVM's YAML writer takes longer than the whole conversion.
std::string SerializeBoltYaml(const BlockProfile& profile) {
  const BlockTraits& traits = profile.traits;
  std::string out =
      StrCat("---\nheader:\n  profile-version: 1\n  binary-name: ", Scalar(profile.binary),
             "\n  binary-build-id: ", Scalar(profile.build_id), "\n  profile-flags: [ ",
             traits.plain_samples ? "sample" : "lbr",
             " ]\n  profile-origin: fdo-tools\n  profile-events: ", Scalar(profile.event),
             "\n  dfs-order: ", traits.depth_first ? "true" : "false",
             "\n  hash-func: ", traits.old_hashes ? "std-hash" : "xxh3",
             profile.functions.empty() ? "\nfunctions: []\n" : "\nfunctions:\n");
  FunctionIds ids;
  for (const auto& [version, function] : profile.functions)
    ids.emplace(version.name, ids.size() + 1);
  for (const auto& [version, function] : profile.functions) {
    StrAppend(out, "  - name: ", Scalar(version.name), "\n    fid: ", ids[version.name],
              "\n    hash: 0x", Hex(version.hash), "\n    exec: ", function.entries);
    AppendUnlessZero(out, "\n    extern: ", function.external_entries);
    StrAppend(out, "\n    nblocks: ", version.block_count,
              function.blocks.empty() ? "\n" : "\n    blocks:\n");
    for (const ProfiledBlock& block : function.blocks) AppendBlock(block, ids, out);
  }
  return out + "...\n";
}

}  // namespace fdo
