#include "formats/gcov_reader.h"

#include <array>
#include <vector>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "model/function_cursor.h"

namespace fdo {
namespace {

// Text repeats a name for each use, so printing a small file could otherwise fill any memory.
constexpr uint64_t kGcovNameBytesPerByte = 256;
constexpr uint64_t kFreeGcovNameBytes = 64 << 20;

class GcovReader {
 public:
  GcovReader(std::string_view bytes, std::string_view path)
      : in_(bytes, path),
        path_(path),
        name_budget_(kFreeGcovNameBytes + kGcovNameBytesPerByte * bytes.size()) {}

  GcovFile Read(bool unfitted) && {
    ReadHeader();
    if (file_.version == GcovVersion::k3) SkipSummary();
    ReadNames();
    EnterSection(kGcovFunctionsTag, "function");
    const size_t functions = in_.offset();
    for (uint32_t left = in_.U32(); left > 0; --left) {
      SkipBody(file_.version == GcovVersion::k3 ? 16 : 8, 0);
    }
    ReadModules();
    EnterSection(kGcovWorkingSetTag, "working set");
    in_.Items(kGcovWorkingSetEntries, 4 + 8);
    ReadOwnSections();
    if (!unfitted || !file_.fit) {
      file_.fit.reset();
      file_.profile.functions.clear();
      in_.Seek(functions);
      ReadFunctions();
    }
    return std::move(file_);
  }

 private:
  void ReadHeader() {
    in_.Skip(4);
    const uint32_t word = in_.U32();
    const std::optional<GcovVersion> version = GcovVersionOf(word);
    // An instrumented build writes its release there, as four characters.
    if (!version && word >> 24 != 0) {
      Fail(path_,
           ": holds the counters of -fprofile-generate, not a sample profile; merge such files "
           "with gcov-tool and print them with gcov-dump");
    }
    if (!version) Fail(path_, ": gcov version ", word, " is not known; use a newer fdo-tools");
    file_.version = *version;
    file_.from_plain_samples = in_.U32() == kGcovPlainSamplesMark;
  }

  void ExpectTag(uint32_t tag, std::string_view section) {
    if (in_.U32() != tag) in_.FailDamaged(StrCat("the ", section, " section is missing"));
  }

  // Writers disagree about the unit of a section's length, and GCC ignores it.
  void EnterSection(uint32_t tag, std::string_view section) {
    ExpectTag(tag, section);
    in_.Skip(4);
  }

  void SkipSummary() {
    ExpectTag(kGcovSummaryTag, "summary");
    in_.Skip(5 * 8);
    in_.Items(in_.U64(), 4 + 8 + 8);
  }

  std::string_view String() {
    const std::string_view field = in_.Items(in_.U32(), HasWordStrings(file_.version) ? 4 : 1);
    if (!field.empty() && field.back() != '\0') in_.FailDamaged("a string has no end");
    return field.substr(0, field.find('\0'));
  }

  // Debian's autofdo 0.19 writes any version word that it is given over version 1's layout.
  void RefuseMislabelledStrings() const {
    ByteCursor ahead = in_;
    if (file_.version != GcovVersion::k2 || ahead.remaining() < 12) return;
    if (ahead.U32() > 1 && ahead.U32() == 1 && ahead.U32() == 0 && ahead.U8() != 0) {
      Fail(path_,
           ": says gcov version 2 but is laid out as version 1, as autofdo 0.19 writes it, and "
           "would crash GCC; convert the recording again with this create_gcov");
    }
  }

  void ReadNames() {
    EnterSection(kGcovNamesTag, "name");
    RefuseMislabelledStrings();
    const bool has_files = file_.version == GcovVersion::k3;
    std::vector<Name> files;
    for (uint32_t left = has_files ? in_.U32() : 0; left > 0; --left) files.emplace_back(String());
    for (uint32_t names = in_.U32(); names > 0; --names) {
      names_.emplace_back(String());
      const uint32_t file = has_files ? in_.U32() : kGcovNoFile;
      files_.push_back(file < files.size() ? files[file] : Name());
    }
  }

  Name NameAt(uint64_t index) {
    if (index >= names_.size()) in_.FailDamaged("a name is not in the name table");
    if (names_[index].str().size() > name_budget_) {
      in_.FailDamaged(StrCat("names expand to over ", kGcovNameBytesPerByte, " times the file"));
    }
    name_budget_ -= names_[index].str().size();
    return names_[index];
  }

  uint32_t U32() { return compact_ ? in_.Uleb128() : in_.U32(); }
  uint64_t U64() { return compact_ ? in_.Uleb128() : in_.U64(); }

  Location Key() {
    const uint32_t key = U32();
    return {key >> 16, key & kGcovKeyFieldMask};
  }

  void CheckDepth(int depth) const {
    if (depth <= kMaxInlineDepth) return;
    in_.FailDamaged(StrCat("calls are inlined over ", kMaxInlineDepth, " deep"));
  }

  void SkipBody(size_t bytes_before, int depth) {
    CheckDepth(depth);
    in_.Skip(bytes_before + 4);
    uint32_t positions = in_.U32();
    uint32_t calls = in_.U32();
    for (; positions > 0; --positions) {
      in_.Skip(4);
      in_.Skip(8 + uint64_t{in_.U32()} * (4 + 8 + 8));
    }
    for (; calls > 0; --calls) SkipBody(4, depth + 1);
  }

  void ReadFunctions() {
    for (uint32_t functions = U32(); functions > 0; --functions) {
      const Count head = U64();
      const uint64_t timestamp = file_.version == GcovVersion::k3 ? U64() : 0;
      const uint32_t index = in_.U32();
      const Name name = NameAt(index);
      FunctionProfile& function =
          file_.profile.functions[{.function = name, .file = files_[index]}];
      AddTo(function.head, head);
      function.timestamp = EarlierTimestamp(function.timestamp, timestamp);
      ReadBody(function, 0);
    }
  }

  // Returns what it added to the total.
  Count ReadBody(FunctionProfile& function, int depth) {
    CheckDepth(depth);
    uint32_t positions = U32();
    uint32_t calls = U32();
    Count total = 0;
    FunctionCursor cursor(function);
    for (std::optional<Location> zero; positions > 0; --positions) {
      const Location location = Key();
      LocationCounts& position = cursor.At(location);
      const Count count = ReadPosition(position);
      // The writer's way to make GCC 16 believe a 0.
      if (file_.version == GcovVersion::k3 && zero == location && count == 1) {
        --position.count;
      } else {
        AddTo(total, count);
      }
      zero = count == 0 ? std::optional(location) : std::nullopt;
    }
    for (; calls > 0; --calls) {
      const Location location = Key();
      const Count head = compact_ ? U64() : 0;
      FunctionProfile& callee = cursor.Inlinee(location, NameAt(in_.U32()));
      AddTo(callee.head, head);
      AddTo(total, ReadBody(callee, depth + 1));
    }
    cursor.Finish();
    AddTo(function.total, total);
    return total;
  }

  Count ReadPosition(LocationCounts& position) {
    uint32_t targets = U32();
    const Count count = U64();
    AddTo(position.count, count);
    CallTargetFiller filler(position.call_targets);
    for (; targets > 0; --targets) {
      U32();
      Count& calls = filler[NameAt(compact_ ? in_.U32() : in_.U64())];
      AddTo(calls, U64());
    }
    filler.Finish();
    return count;
  }

  void ReadModules() {
    EnterSection(kGcovModulesTag, "module");
    for (uint32_t modules = in_.U32(); modules > 0; --modules) {
      const std::string name(String());
      Module module;
      module.exported = in_.U32() != 0;
      module.language = in_.U32();
      module.memory_kb = in_.U32();
      uint32_t auxiliaries = in_.U32();
      std::array<uint32_t, std::tuple_size_v<decltype(module.options)>> sizes{};
      for (uint32_t& size : sizes) size = in_.U32();
      for (; auxiliaries > 0; --auxiliaries) module.auxiliaries.emplace(String());
      for (size_t kind = 0; kind < sizes.size(); ++kind) {
        for (; sizes[kind] > 0; --sizes[kind]) module.options[kind].emplace_back(String());
      }
      file_.profile.modules[name].Add(module);
    }
  }

  void ReadOwnSections() {
    while (!in_.at_end()) {
      const size_t start = in_.offset();
      const uint32_t tag = in_.remaining() < 4 ? 0 : in_.U32();
      const bool takes_fit = file_.version == GcovVersion::k1 || file_.version == GcovVersion::k2;
      if (tag != kGcovUnfittedTag || !takes_fit || file_.fit) {
        Fail(path_, ": other data follows the profile at byte ", start,
             "; combine profiles with profile_merger, not by joining files");
      }
      ReadUnfitted(file_.fit.emplace());
    }
  }

  void ReadUnfitted(GccFit& fit) {
    compact_ = true;
    fit.major = U32();
    const uint32_t flags = U32();
    fit.repeats = (flags & kGcovFitRepeats) != 0;
    fit.raises_zeros = (flags & kGcovFitRaisesZeros) != 0;
    fit.least_total = U64();
    if (fit.major > 15) in_.FailDamaged("the release of GCC is not one that reads this version");
    ReadFunctions();
    for (uint32_t left = U32(); left > 0; --left) fit.ambiguous.insert(NameAt(U32()));
    for (uint32_t left = U32(); left > 0; --left) {
      const Name variant = NameAt(U32());
      fit.unified[variant] = NameAt(U32());
    }
    compact_ = false;
  }

  ByteCursor in_;
  std::string_view path_;
  uint64_t name_budget_;
  bool compact_ = false;  // Numbers are ULEB128, and instances have heads.
  std::vector<Name> names_;
  std::vector<Name> files_;  // For each name.
  GcovFile file_;
};

}  // namespace

bool LooksLikeGcov(std::string_view bytes) {
  return bytes.size() >= 4 && Load<uint32_t>(bytes.data()) == kGcovMagic;
}

GcovFile ReadGcov(std::string_view bytes, std::string_view path, bool unfitted) {
  if (!LooksLikeGcov(bytes)) {
    Fail(path, bytes.empty() ? ": is empty" : ": is not a gcov profile",
         "; make one with create_gcov, or print other formats with profile_show");
  }
  return GcovReader(bytes, path).Read(unfitted);
}

}  // namespace fdo
