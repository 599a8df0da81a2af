#include "rebase/outline_file.h"

#include <glog/logging.h>
#include <zlib.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/line_reader.h"
#include "base/output_file.h"
#include "formats/llvm_sample_reader.h"
#include "formats/packed.h"
#include "rebase/outliner.h"

namespace fdo {
namespace {

constexpr std::string_view kMagic = "FDOOUTLN";
constexpr uint32_t kVersion = 1;
constexpr uint32_t kHasAsmLabel = 1;
constexpr uint64_t kBeyond32Bits = uint64_t{1} << 32;

void PackFunction(const OutlinedFunction& function, PackedWriter& out) {
  for (const Name name : {function.name, function.origin_name, function.file}) out.Write(name);
  out.Number(function.line);
  out.Number(function.has_asm_label ? kHasAsmLabel : 0);
  out.Number(function.checksum);
  out.Number(function.places.size());
  uint32_t last = 0;
  for (const auto& [location, features, calls, calls_indirectly] : function.places) {
    out.Number(location.offset - std::exchange(last, location.offset));
    out.Number(uint64_t{location.discriminator} << 1 | (calls_indirectly ? 1 : 0));
    out.Write(features);
    out.Number(calls.size());
    for (const OutlinedCall& call : calls) {
      out.Write(call.callee);
      out.Number(uint64_t{call.function + 1} << 1 | (call.inlined ? 1 : 0));
    }
  }
}

std::string PackOutline(const Outline& outline) {
  PackedWriter out;
  out.Number(static_cast<uint8_t>(outline.keying));
  out.Number(static_cast<uint8_t>(outline.compiler.family));
  out.Number(outline.compiler.major);
  out.Number(outline.profile_digest);
  out.Number(outline.symbols.size());
  uint32_t last = 0;
  for (const uint32_t symbol : outline.symbols) out.Number(symbol - std::exchange(last, symbol));
  out.Number(outline.functions.size());
  for (const OutlinedFunction& function : outline.functions) PackFunction(function, out);
  return out.Bytes();
}

// `functions` is how many the outline has.
OutlinedFunction UnpackFunction(PackedReader& in, size_t functions) {
  OutlinedFunction function{in.ReadName(), in.ReadName(), in.ReadName(), in.Small()};
  function.has_asm_label = (in.Below(4) & kHasAsmLabel) != 0;
  function.checksum = in.Number();
  function.places.resize(in.Length(4));
  Location last;
  for (Place& place : function.places) {
    place.location.offset = last.offset + in.Below(kBeyond32Bits - last.offset);
    const uint64_t number = in.Below(2 * kBeyond32Bits);
    place.location.discriminator = number >> 1;
    place.calls_indirectly = (number & 1) != 0;
    if (place.location <= std::exchange(last, place.location) && &place != function.places.data()) {
      in.cursor().FailDamaged("the places of a function are out of order");
    }
    place.features = in.ReadFeatures();
    std::ranges::sort(place.features);
    place.calls.resize(in.Length(2));
    for (OutlinedCall& call : place.calls) {
      call.callee = in.ReadName();
      const uint64_t word = in.Below(2 * (functions + 1));
      call.function = static_cast<FunctionId>(word >> 1) - 1;
      call.inlined = (word & 1) != 0;
    }
  }
  return function;
}

// Text counts as we write it, whatever git or an editor has done to its line ends.
uint64_t ProfileDigest(std::string_view bytes) {
  std::string text;
  if (DetectLlvmFormat(bytes) == LlvmFormat::kText) {
    LineReader lines(bytes, "");
    while (const auto line = lines.Next()) StrAppend(text, *line, '\n');
    bytes = text;
  }
  return uint64_t{bytes.size()} << 32 | StableHash(bytes);
}

}  // namespace

std::string OutlinePathOf(const std::string& profile_path) { return profile_path + ".outline"; }

bool IsOutlineOf(const ProfileFile& profile, const Outline& outline) {
  return profile.file && outline.profile_digest == ProfileDigest(profile.file->bytes());
}

std::optional<Outline> FindOutlineBeside(const ProfileFile& profile, Diagnostics& diagnostics) {
  const std::string path = OutlinePathOf(profile.view.path);
  if (!IsRegularFile(path)) return std::nullopt;
  Outline outline = ParseOutline(MappedFile(path).bytes(), path);
  if (IsOutlineOf(profile, outline)) return outline;
  diagnostics.Warn(path, ": was written for other contents than ", profile.view.path,
                   " has now, and is not used; convert again with --outline, or remove it");
  return std::nullopt;
}

std::string OutlineOutputOf(const std::string& profile_path) {
  if (IsWrittenInPlace(profile_path)) {
    Fail("--outline writes a file beside the profile; name a regular file with --out");
  }
  return OutlinePathOf(profile_path);
}

void WriteOutlineBeside(const std::string& profile_path, Outline outline,
                        Diagnostics& diagnostics) {
  outline.profile_digest = ProfileDigest(MappedFile(profile_path).bytes());
  WriteOutput(OutlinePathOf(profile_path), SerializeOutline(outline));
  diagnostics.Note("wrote the outline of ", Plural(outline.functions.size(), "function"), " to ",
                   OutlinePathOf(profile_path));
  diagnostics.EndPhase("write the outline");
}

void WriteOutlineBeside(const std::string& profile_path, std::span<const Binary> binaries, int jobs,
                        Diagnostics& diagnostics) {
  const ProfileFile written = ReadProfile({profile_path}, diagnostics);
  const OutlineRequest request{written.view.profile, KeyingOf(written), nullptr, jobs};
  WriteOutlineBeside(profile_path, OutlineBuild(binaries, request, diagnostics).outline,
                     diagnostics);
}

bool LooksLikeOutline(std::string_view bytes) { return bytes.starts_with(kMagic); }

Outline ParseOutline(std::string_view bytes, std::string_view path) {
  if (!LooksLikeOutline(bytes)) {
    Fail(path, ": is not an outline; write one with the converter's --outline");
  }
  ByteCursor in(bytes, path);
  in.Skip(kMagic.size());
  if (const uint32_t version = in.U32(); version != kVersion) {
    Fail(path, ": is an outline of version ", version, ", which this release cannot read; update ",
         "fdo-tools");
  }
  const uint64_t size = in.U64();
  return ParseOutlineBody(InflateZlib(in, size, in.remaining()), path);
}

std::string SerializeOutline(const Outline& outline) {
  const std::string body = PackOutline(outline);
  std::string packed(compressBound(body.size()), '\0');
  uLongf size = packed.size();
  CHECK_EQ(compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                    reinterpret_cast<const Bytef*>(body.data()), body.size()),
           Z_OK);
  std::string out(kMagic);
  AppendInteger(out, kVersion);
  AppendInteger(out, uint64_t{body.size()});
  return out.append(packed, 0, size);
}

Outline ParseOutlineBody(std::string bytes, std::string_view path) {
  PackedReader in(std::move(bytes), path);
  Outline outline{static_cast<Keying>(in.Below(3)),
                  {static_cast<Compiler::Family>(in.Below(3)), in.Small()},
                  in.Number()};
  outline.symbols.resize(in.Length());
  uint32_t last = 0;
  for (uint32_t& symbol : outline.symbols) symbol = last += in.Below(kBeyond32Bits - last);
  outline.functions.resize(in.Length(7));
  for (OutlinedFunction& function : outline.functions) {
    function = UnpackFunction(in, outline.functions.size());
  }
  if (!in.cursor().at_end()) in.cursor().FailDamaged("there are bytes after the last function");
  return outline;
}

}  // namespace fdo
