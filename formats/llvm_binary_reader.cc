// LLVM's binary and extbinary sample formats, versions 103 and 104.
//
// Numbers are ULEB128, and names are indexes into a table. The binary format is a summary, the
// names and the functions. Extbinary puts these and more in sections that a table lists, each with
// flags and perhaps compressed.

#include <deque>
#include <vector>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "formats/llvm_sample_reader.h"
#include "formats/packed.h"
#include "model/function_cursor.h"

namespace fdo {
namespace {

// "SPROF42" and a format byte, as a ULEB128 number. The first byte holds most of the format.
constexpr std::string_view kBinaryMagic = "\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53";
constexpr std::string_view kExtBinaryMagic = "\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53";

enum SectionType : uint8_t {
  kSummary = 1,
  kNames = 2,
  kSymbolList = 3,
  kMetadata = 5,
  kContexts = 6,
  kFunctions = 32,
};

// The low half of a section's flags is common to all types; the high half depends on the type.
constexpr uint64_t OwnFlag(int bit) { return uint64_t{1} << (32 + bit); }
constexpr uint64_t kCompressed = 1;
constexpr uint64_t kWithoutInlinees = 2;
constexpr uint64_t kSummaryPartial = OwnFlag(0);
constexpr uint64_t kSummaryContexts = OwnFlag(1);
constexpr uint64_t kSummaryFlowSensitive = OwnFlag(2);
constexpr uint64_t kSummaryPreInlined = OwnFlag(4);
constexpr uint64_t kSummaryVtables = OwnFlag(5);
constexpr uint64_t kNamesMd5 = OwnFlag(0);
constexpr uint64_t kNamesFixedLength = OwnFlag(1);
constexpr uint64_t kNamesInThreeSpans = OwnFlag(3);
constexpr uint64_t kMetadataChecksums = OwnFlag(0);
constexpr uint64_t kMetadataAttributes = OwnFlag(1);

// Text repeats a name for each use, so printing a small file could otherwise fill any memory.
constexpr uint64_t kNameBytesPerFileByte = 1024;
constexpr uint64_t kFreeNameBytes = 256 << 20;

// Any other flag may change a section's layout, and the types after kFunctions hold counts too.
bool IsKnown(uint64_t type, uint64_t flags) {
  const int own_flags = type == kSummary ? 6 : type == kNames ? 4 : type == kMetadata ? 2 : 0;
  const bool is_read =
      own_flags > 0 || type == kSymbolList || type == kContexts || type == kFunctions;
  if (!is_read) return type < kFunctions;
  return flags < OwnFlag(own_flags) &&
         static_cast<uint32_t>(flags) <= (kCompressed | kWithoutInlinees);
}

uint32_t Read32(ByteCursor& in) {
  const uint64_t value = in.Uleb128();
  if (value > UINT32_MAX) in.FailDamaged("a number is longer than 32 bits");
  return value;
}

uint64_t ReadLength(ByteCursor& in) {
  const uint64_t length = in.Uleb128();
  in.Expect(length, 1);
  return length;
}

Location ReadLocation(ByteCursor& in) {
  const Location location{Read32(in), Read32(in)};
  if (location.offset > 0xffff) in.FailDamaged("a line offset is above 65535");
  return location;
}

// `bytes` is what the cursor reads.
std::string_view ReadString(ByteCursor& in, std::string_view bytes) {
  const size_t size = bytes.substr(in.offset()).find('\0');
  const std::string_view text = in.Bytes(size);
  in.Skip(1);
  return text;
}

class BinaryReader {
 public:
  BinaryReader(std::string_view bytes, const std::string& path, Count weight, SourceProfile& into)
      : bytes_(bytes), path_(path), weight_(weight), into_(into) {}

  LlvmFileInfo Read() {
    ByteCursor in(bytes_, path_);
    in.Skip(kBinaryMagic.size());
    if (const uint64_t version = in.Uleb128(); version != 103 && version != 104) {
      FailTooNew(StrCat("version ", version));
    }
    info_.encoding.format = *DetectLlvmFormat(bytes_);
    if (info_.encoding.format == LlvmFormat::kExtBinary) {
      ReadSections(in);
    } else {
      const uint64_t promised = ReadFunctionCountFromSummary(in);
      ReadNames(in, bytes_, 0);
      if (ReadFunctions(in) < promised) in.FailDamaged("functions are missing");
    }
    return info_;
  }

 private:
  [[noreturn]] void FailTooNew(std::string_view what) const {
    Fail(path_, ": the sample profile has ", what, ", which this release cannot read; convert it ",
         "with the llvm-profdata that wrote it: merge --sample --text");
  }

  void ReadSections(ByteCursor& table) {
    const uint64_t sections = table.U64();
    table.Expect(sections, 32);
    uint64_t listed_bytes = 0;
    for (uint64_t i = 0; i < sections; ++i) {
      const uint64_t type = table.U64();
      const uint64_t flags = table.U64();
      const uint64_t offset = table.U64();
      const uint64_t size = table.U64();
      if (offset > bytes_.size() || size > bytes_.size() - offset) {
        table.FailDamaged("a section that ends after the file does is listed");
      }
      listed_bytes += size;
      if (listed_bytes > bytes_.size()) table.FailDamaged("sections overlap");
      NoteFlags(type, flags);
      if (size == 0) continue;
      if (!IsKnown(type, flags))
        FailTooNew(StrCat("a section of type ", type, " with the flags 0x", Hex(flags)));
      const std::string label = StrCat(path_, ", section ", i + 1);
      std::string_view contents = bytes_.substr(offset, size);
      if ((flags & kCompressed) != 0) contents = Decompress(ByteCursor(contents, label));
      ReadSection(type, flags, contents, label);
    }
  }

  void NoteFlags(uint64_t type, uint64_t flags) {
    const auto has = [flags](uint64_t flag) { return (flags & flag) != 0; };
    ProfileTraits& traits = info_.traits;
    if (type == kSummary) {
      traits.partial = has(kSummaryPartial);
      traits.context_sensitive = has(kSummaryContexts);
      traits.flow_sensitive = has(kSummaryFlowSensitive);
      traits.pre_inlined = has(kSummaryPreInlined);
      vtables_follow_bodies_ = has(kSummaryVtables);
    } else if (type == kNames) {
      traits.md5_names = has(kNamesMd5);
      info_.encoding.compress |= has(kCompressed);
    } else if (type == kMetadata) {
      traits.probe_based = has(kMetadataChecksums);
    } else if (type == kFunctions) {
      info_.encoding.split_layout |= has(kWithoutInlinees);
    }
  }

  std::string_view Decompress(ByteCursor in) {
    const uint64_t size = in.Uleb128();
    return owned_.emplace_back(InflateZlib(in, size, in.Uleb128()));
  }

  // The summary and the table of function offsets follow from the functions, and are not read.
  void ReadSection(uint64_t type, uint64_t flags, std::string_view bytes, std::string_view label) {
    ByteCursor in(bytes, label);
    if (type == kNames) ReadNames(in, bytes, flags);
    if (type == kContexts) ReadContexts(in);
    if (type == kFunctions) ReadFunctions(in);
    if (type == kSymbolList) ReadSymbolList(in, bytes);
    while (type == kMetadata && !in.at_end()) {
      const auto function = into_.functions.find(ReadContext(in));
      ReadMetadata(in, flags, function == into_.functions.end() ? nullptr : &function->second, 0);
    }
  }

  static uint64_t ReadFunctionCountFromSummary(ByteCursor& in) {
    for (int field = 0; field < 4; ++field) in.Uleb128();
    const uint64_t functions = in.Uleb128();
    for (uint64_t field = 3 * ReadLength(in); field > 0; --field) in.Uleb128();
    return functions;
  }

  void ReadNames(ByteCursor& in, std::string_view bytes, uint64_t flags) {
    // Indexes run through the spans as through one table.
    const bool has_spans = (flags & kNamesInThreeSpans) != 0;
    names_.resize(ReadLength(in) + (has_spans ? ReadLength(in) + ReadLength(in) : 0));
    if (has_spans && in.remaining() != 8 * names_.size()) FailTooNew("another table of hashes");
    for (Name& name : names_) {
      if ((flags & kNamesMd5) == 0) {
        name = ReadString(in, bytes);
      } else {
        const uint64_t hash = (flags & kNamesFixedLength) != 0 ? in.U64() : in.Uleb128();
        name = std::to_string(hash);
      }
    }
  }

  Name ReadName(ByteCursor& in) {
    const uint64_t index = in.Uleb128();
    if (index >= names_.size()) in.FailDamaged("a name is not in the table");
    name_bytes_ += names_[index].str().size();
    if (name_bytes_ > kFreeNameBytes + kNameBytesPerFileByte * bytes_.size()) {
      in.FailDamaged(StrCat("names expand to over ", kNameBytesPerFileByte, " times the file"));
    }
    return names_[index];
  }

  void ReadContexts(ByteCursor& in) {
    for (uint64_t left = ReadLength(in); left > 0; --left) {
      std::vector<CallerFrame> frames;
      for (uint64_t frame = ReadLength(in); frame > 0; --frame) {
        frames.push_back({ReadName(in), ReadLocation(in)});
      }
      if (frames.empty()) in.FailDamaged("a calling context is empty");
      const Name function = frames.back().function;
      frames.pop_back();
      contexts_.push_back({function, std::move(frames)});
    }
  }

  const FunctionContext& ReadContext(ByteCursor& in) {
    if (!info_.traits.context_sensitive) {
      plain_context_.function = ReadName(in);
      return plain_context_;
    }
    const uint64_t index = in.Uleb128();
    if (index >= contexts_.size()) in.FailDamaged("a calling context is not in the table");
    return contexts_[index];
  }

  // The list is sorted, so this too tries the next entry first.
  void ReadSymbolList(ByteCursor& in, std::string_view bytes) {
    std::set<std::string>& list = into_.symbol_list;
    for (auto next = list.begin(); !in.at_end(); ++next) {
      const std::string_view symbol = ReadString(in, bytes);
      if (next == list.end() || *next != symbol) next = list.emplace_hint(next, symbol);
    }
  }

  uint64_t ReadFunctions(ByteCursor& in) {
    uint64_t functions = 0;
    for (; !in.at_end(); ++functions) {
      const Count head = in.Uleb128();
      FunctionProfile& function = into_.functions[ReadContext(in)];
      Add(function.head, head);
      ReadBody(in, function, 0);
    }
    return functions;
  }

  void ReadBody(ByteCursor& in, FunctionProfile& function, int depth) {
    if (depth > kMaxInlineDepth) in.FailDamaged("inlining is nested too deeply");
    FunctionCursor cursor(function);
    Add(function.total, in.Uleb128());
    for (uint64_t records = in.Uleb128(); records > 0; --records) {
      LocationCounts& counts = cursor.At(ReadLocation(in));
      Add(counts.count, in.Uleb128());
      CallTargetFiller filler(counts.call_targets);
      for (uint64_t targets = in.Uleb128(); targets > 0; --targets) {
        Count& calls = filler[ReadName(in)];
        Add(calls, in.Uleb128());
      }
      filler.Finish();
    }
    for (uint64_t inlinees = in.Uleb128(); inlinees > 0; --inlinees) {
      const Location location = ReadLocation(in);
      ReadBody(in, cursor.Inlinee(location, ReadName(in)), depth + 1);
    }
    cursor.Finish();
    if (vtables_follow_bodies_) SkipVtables(in);
  }

  void SkipVtables(ByteCursor& in) {
    for (uint64_t sites = in.Uleb128(); sites > 0; --sites) {
      info_.had_vtables = true;
      ReadLocation(in);
      for (uint64_t field = 2 * ReadLength(in); field > 0; --field) in.Uleb128();
    }
  }

  // `function` is null for one that has metadata and no counts.
  void ReadMetadata(ByteCursor& in, uint64_t flags, FunctionProfile* function, int depth) {
    if (depth > kMaxInlineDepth) in.FailDamaged("inlining is nested too deeply");
    const uint64_t checksum = (flags & kMetadataChecksums) != 0 ? in.Uleb128() : 0;
    const uint32_t attributes = (flags & kMetadataAttributes) != 0 ? Read32(in) : 0;
    if (function != nullptr) {
      function->checksum = checksum;
      function->attributes |= attributes;
    }
    if (info_.traits.context_sensitive) return;
    for (uint64_t inlinees = in.Uleb128(); inlinees > 0; --inlinees) {
      const InlinedCall call{ReadLocation(in), ReadName(in)};
      FunctionProfile* callee = nullptr;
      if (function != nullptr) {
        auto* found = function->inlinees.find(call);
        if (found != function->inlinees.end()) callee = &found->second;
      }
      ReadMetadata(in, flags, callee, depth + 1);
    }
  }

  void Add(Count& sum, Count count) const { AddTo(sum, SaturatingMultiply(count, weight_)); }

  std::string_view bytes_;
  const std::string& path_;
  Count weight_;
  SourceProfile& into_;
  LlvmFileInfo info_;
  bool vtables_follow_bodies_ = false;
  std::deque<std::string> owned_;  // Unpacked sections.
  std::vector<Name> names_;
  uint64_t name_bytes_ = 0;
  std::vector<FunctionContext> contexts_;
  FunctionContext plain_context_;
};

}  // namespace

std::optional<LlvmFormat> DetectLlvmFormat(std::string_view bytes) {
  if (bytes.starts_with(kBinaryMagic)) return LlvmFormat::kBinary;
  if (bytes.starts_with(kExtBinaryMagic)) return LlvmFormat::kExtBinary;
  if (LooksLikeLlvmText(bytes)) return LlvmFormat::kText;
  return std::nullopt;
}

LlvmFileInfo AddLlvmProfile(std::string_view bytes, const std::string& path, Count weight,
                            SourceProfile& into) {
  if (!bytes.starts_with(kBinaryMagic) && !bytes.starts_with(kExtBinaryMagic)) {
    return AddLlvmText(bytes, path, weight, into);
  }
  return BinaryReader(bytes, path, weight, into).Read();
}

}  // namespace fdo
