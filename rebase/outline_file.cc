#include "rebase/outline_file.h"

#include <glog/logging.h>
#include <zlib.h>

#include <algorithm>
#include <unordered_map>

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
constexpr uint64_t kBestZlibRatio = 1032;
constexpr uint32_t kHasAsmLabel = 1;

class BodyWriter {
 public:
  std::string Write(const Outline& outline) {
    Number(static_cast<uint8_t>(outline.keying));
    Number(static_cast<uint8_t>(outline.compiler.family));
    Number(outline.compiler.major);
    Number(outline.profile_digest);
    Ascending(outline.symbols);
    Number(outline.functions.size());
    for (const OutlinedFunction& function : outline.functions) Write(function);
    std::string out;
    AppendUleb128(out, indices_.size());
    return out + names_ + rest_;
  }

 private:
  void Number(uint64_t value) { AppendUleb128(rest_, value); }

  void Ascending(const auto& values) {
    Number(values.size());
    uint64_t last = 0;
    for (const uint64_t value : values) Number(value - std::exchange(last, value));
  }

  void Write(Name name) {
    const auto [entry, is_new] = indices_.try_emplace(name, indices_.size());
    Number(entry->second);
    if (!is_new) return;
    AppendUleb128(names_, name.str().size());
    names_ += name.str();
  }

  void Write(const OutlinedFunction& function) {
    for (const Name name : {function.name, function.origin_name, function.file}) Write(name);
    Number(function.line);
    Number(function.has_asm_label ? kHasAsmLabel : 0);
    Number(function.checksum);
    Number(function.places.size());
    uint32_t last = 0;
    for (const auto& [location, features, calls, calls_indirectly] : function.places) {
      Number(location.offset - std::exchange(last, location.offset));
      Number(uint64_t{location.discriminator} << 1 | (calls_indirectly ? 1 : 0));
      Number(features.size());
      for (const Feature feature : features) AppendInteger(rest_, feature);
      Number(calls.size());
      for (const OutlinedCall& call : calls) {
        Write(call.callee);
        Number(uint64_t{call.function + 1} << 1 | (call.inlined ? 1 : 0));
      }
    }
  }

  std::unordered_map<Name, size_t> indices_;
  std::string names_;
  std::string rest_;
};

class BodyReader {
 public:
  BodyReader(std::string_view bytes, std::string_view path) : in_(bytes, path) {}

  Outline Read() {
    for (size_t i = Length(1); i > 0; --i) names_.emplace_back(in_.Bytes(in_.Uleb128()));
    Outline outline;
    outline.keying = static_cast<Keying>(UpTo(static_cast<uint8_t>(Keying::kProbes)));
    outline.compiler.family =
        static_cast<Compiler::Family>(UpTo(static_cast<uint8_t>(Compiler::Family::kClang)));
    outline.compiler.major = UpTo(UINT32_MAX);
    outline.profile_digest = in_.Uleb128();
    outline.symbols.resize(Length(1));
    uint32_t last = 0;
    for (uint32_t& symbol : outline.symbols) symbol = last += UpTo(UINT32_MAX - last);
    function_count_ = Length(7);
    for (size_t i = 0; i < function_count_; ++i) outline.functions.push_back(ReadFunction());
    if (!in_.at_end()) in_.FailDamaged("there are bytes after the last function");
    return outline;
  }

 private:
  uint64_t UpTo(uint64_t most) {
    const uint64_t value = in_.Uleb128();
    if (value > most) in_.FailDamaged("a number is out of range");
    return value;
  }

  size_t Length(size_t smallest_item) {
    const uint64_t count = in_.Uleb128();
    in_.Expect(count, smallest_item);
    return count;
  }

  Name ReadName() {
    const uint64_t index = in_.Uleb128();
    if (index >= names_.size()) in_.FailDamaged("a name is not in the table");
    return names_[index];
  }

  OutlinedFunction ReadFunction() {
    OutlinedFunction function{ReadName(), ReadName(), ReadName()};
    function.line = UpTo(UINT32_MAX);
    function.has_asm_label = (UpTo(3) & kHasAsmLabel) != 0;
    function.checksum = in_.Uleb128();
    for (size_t i = Length(4); i > 0; --i) {
      const Location last = function.places.empty() ? Location() : function.places.back().location;
      Place place = ReadPlace(last.offset);
      if (!function.places.empty() && place.location <= last) {
        in_.FailDamaged("the places of a function are out of order");
      }
      function.places.push_back(std::move(place));
    }
    return function;
  }

  Place ReadPlace(uint32_t last_offset) {
    Place place;
    place.location.offset = last_offset + UpTo(UINT32_MAX - last_offset);
    const uint64_t number = UpTo(uint64_t{UINT32_MAX} << 1 | 1);
    place.location.discriminator = number >> 1;
    place.calls_indirectly = (number & 1) != 0;
    place.features.resize(Length(sizeof(Feature)));
    for (Feature& feature : place.features) feature = in_.U16();
    std::ranges::sort(place.features);
    place.calls.resize(Length(2));
    for (OutlinedCall& call : place.calls) {
      call.callee = ReadName();
      const uint64_t word = UpTo(function_count_ << 1 | 1);
      call.function = static_cast<FunctionId>(word >> 1) - 1;
      call.inlined = (word & 1) != 0;
    }
    return place;
  }

  ByteCursor in_;
  std::vector<Name> names_;
  size_t function_count_ = 0;
};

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

void CheckOutlineOutput(const std::string& profile_path) {
  if (IsWrittenInPlace(profile_path)) {
    Fail("--outline writes a file beside the profile; name a regular file with --out");
  }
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
  const std::string_view packed = in.Bytes(in.remaining());
  if (size / kBestZlibRatio > packed.size()) in.FailDamaged("the unpacked size is impossible");
  std::string body(size, '\0');
  uLongf written = size;
  const int status = uncompress(reinterpret_cast<Bytef*>(body.data()), &written,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  if (status != Z_OK || written != size) in.FailDamaged("the outline does not unpack");
  return ParseOutlineBody(body, path);
}

std::string SerializeOutline(const Outline& outline) {
  const std::string body = SerializeOutlineBody(outline);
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

Outline ParseOutlineBody(std::string_view bytes, std::string_view path) {
  return BodyReader(bytes, path).Read();
}

std::string SerializeOutlineBody(const Outline& outline) { return BodyWriter().Write(outline); }

}  // namespace fdo
