#include "formats/llvm_instrumented.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/ProfileData/InstrProfReader.h>
#include <llvm/ProfileData/InstrProfWriter.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <sys/mman.h>

#include <array>
#include <exception>
#include <functional>
#include <numeric>
#include <vector>

#include "base/file_descriptor.h"
#include "base/line_reader.h"
#include "base/mapped_file.h"
#include "formats/llvm_instrumented_layout.h"

namespace fdo {
namespace {

using llvm::InstrProfKind;

// llvm-profdata's defaults.
constexpr uint64_t kTracesKept = 100;
constexpr uint64_t kLongestTrace = 10000;

struct Version {
  uint64_t hash;
  llvm::InstrProfRecord record;

  // What two records must agree in to be added.
  std::array<size_t, 4 + llvm::IPVK_Last> Shape() const {
    decltype(Shape()) shape = {record.Counts.size(), record.BitmapBytes.size(), has_counts()};
    for (uint32_t kind = llvm::IPVK_First; kind <= llvm::IPVK_Last; ++kind) {
      shape[3 + kind] = record.getNumValueSites(kind);
    }
    return shape;
  }

  // A record may say "hot" or "warm" in place of counts.
  bool has_counts() const {
    return record.getCountPseudoKind() == llvm::InstrProfRecord::NotPseudo;
  }

  Count Sum() const {
    const auto& counts = record.Counts;
    return has_counts() ? std::accumulate(counts.begin(), counts.end(), Count{0}, SaturatingAdd)
                        : 0;
  }
};

// The orders in which functions first ran, from one file.
struct Traces {
  llvm::SmallVector<llvm::TemporalProfTraceTy> kept;
  uint64_t seen;
};

void CheckRead(llvm::Error error, const std::string& path) {
  if (!error) return;
  std::string cause;
  std::string cure = "the file is cut off or damaged, so copy or make it again";
  llvm::handleAllErrors(
      std::move(error),
      [&](const llvm::InstrProfError& failure) {
        cause = failure.message();
        if (failure.get() == llvm::instrprof_error::raw_profile_version_mismatch ||
            failure.get() == llvm::instrprof_error::unsupported_version) {
          cause = "this version of the counters is not one that LLVM " LLVM_VERSION_STRING " reads";
          cure =
              "build fdo-tools with the LLVM of your clang, or have that clang's llvm-profdata "
              "write it with 'merge --text'";
        } else if (failure.get() == llvm::instrprof_error::missing_correlation_info) {
          cure = "give it its names first with 'llvm-profdata merge --debug-info=BINARY'";
        }
      },
      [&](const llvm::ErrorInfoBase& failure) { cause = failure.message(); });
  Fail(path, ": ", Printable(cause), "; ", cure);
}

void CheckWrite(llvm::Error error) {
  if (!error) return;
  Fail("LLVM cannot write the counters: ", llvm::toString(std::move(error)),
       "; one of the inputs is damaged, so merge them one by one to find it");
}

// LLVM measures a function's value data before it checks it, so a damaged length makes it read
// unmapped memory.
void SurviveFaults(const std::string& path, const std::function<void()>& read) {
  llvm::CrashRecoveryContext::Enable();
  std::exception_ptr failure;
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      read();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (!survived) Fail(path, ": a length is wrong; the file is damaged, so copy or make it again");
}

// LLVM takes no byte order mark and no stray blanks.
std::string CleanText(std::string_view bytes, const std::string& path) {
  std::string text;
  std::set<std::string_view> flags;
  LineReader lines(bytes, path);
  while (const auto line = lines.Next()) {
    // Files that were joined each have the flags, which LLVM would take for a function's name.
    const std::string_view content = Trim(*line);
    if (content.starts_with(':') && !flags.insert(content).second) continue;
    StrAppend(text, content, '\n');
  }
  CheckTextCounters(text, path);
  return text;
}

// LLVM writes text only to a file.
std::string WriteText(llvm::InstrProfWriter& writer) {
  const FileDescriptor file(memfd_create("counters", MFD_CLOEXEC));
  if (!file.valid()) Fail("cannot buffer the text: ", ErrnoText(), "; try --format=binary");
  llvm::raw_fd_ostream stream(file.get(), /*shouldClose=*/false);
  llvm::Error error = writer.writeText(stream);
  stream.flush();
  const std::error_code failure = stream.error();
  stream.clear_error();
  CheckWrite(std::move(error));
  if (failure) Fail("cannot buffer the text: ", failure.message(), "; try --format=binary");
  return std::string(MappedFile(StrCat("/proc/self/fd/", file.get())).bytes());
}

}  // namespace

struct InstrumentedProfile::Contents {
  InstrProfKind kind = InstrProfKind::Unknown;
  llvm::StringMap<llvm::SmallVector<Version, 1>> functions;
  std::set<llvm::object::BuildID> build_ids;
  std::set<std::string> vtable_names;
  std::vector<Traces> traces;
  bool overflowed = false;

  bool Has(InstrProfKind flag) const { return (kind & flag) == flag; }

  auto NoteOverflow() {
    return [this](llvm::instrprof_error error) {
      overflowed |= error == llvm::instrprof_error::counter_overflow;
    };
  }

  void Add(llvm::StringRef name, Version version) {
    auto& versions = functions[name];
    for (Version& known : versions) {
      if (known.hash != version.hash || known.Shape() != version.Shape()) continue;
      known.record.merge(version.record, 1, NoteOverflow());
      return;
    }
    versions.push_back(std::move(version));
  }

  void Read(std::string_view bytes, const std::string& path);
};

InstrumentedProfile::InstrumentedProfile() : contents_(std::make_unique<Contents>()) {}
InstrumentedProfile::InstrumentedProfile(InstrumentedProfile&&) noexcept = default;
InstrumentedProfile& InstrumentedProfile::operator=(InstrumentedProfile&&) noexcept = default;
InstrumentedProfile::~InstrumentedProfile() = default;

InstrumentedProfile::InstrumentedProfile(std::string_view bytes, const std::string& path)
    : InstrumentedProfile() {
  std::string text;
  if (LooksLikeIndexedCounters(bytes)) {
    CheckIndexedCounters(bytes, path);
  } else if (LooksLikeRawCounters(bytes)) {
    CheckRawCounters(bytes, path);
  } else {
    bytes = text = CleanText(bytes, path);
  }
  SurviveFaults(path, [&] { contents_->Read(bytes, path); });
}

void InstrumentedProfile::Contents::Read(std::string_view bytes, const std::string& path) {
  auto created = llvm::InstrProfReader::create(
      llvm::MemoryBuffer::getMemBuffer(bytes, path, /*RequiresNullTerminator=*/false));
  CheckRead(created.takeError(), path);
  llvm::InstrProfReader& reader = **created;
  kind = reader.getProfileKind();
  for (llvm::NamedInstrProfRecord& record : reader) {
    if (record.Counts.empty()) {
      Fail(path, ": a function has no counters; the file is damaged, so copy or make it again");
    }
    const llvm::StringRef name = record.Name;
    const uint64_t hash = record.Hash;
    Add(name, {hash, std::move(record)});
  }
  CheckRead(reader.getError(), path);

  for (const auto& name : reader.getSymtab().getVTableNames()) {
    vtable_names.emplace(name.getKey());
  }
  if (reader.hasTemporalProfile()) {
    Traces read{reader.getTemporalProfTraces(), 0};
    read.seen = reader.getTemporalProfTraceStreamSize();
    if (!read.kept.empty()) traces.push_back(std::move(read));
  }
  std::vector<llvm::object::BuildID> ids;
  CheckRead(reader.readBinaryIds(ids), path);
  build_ids.insert(ids.begin(), ids.end());
}

std::string InstrumentedProfile::kind() const {
  const Contents& self = *contents_;
  return StrCat(self.Has(InstrProfKind::IRInstrumentation) ? "IR " : "front-end ",
                self.Has(InstrProfKind::SingleByteCoverage) ? "coverage marks" : "counters",
                self.Has(InstrProfKind::FunctionEntryOnly) ? " of function entries" : "",
                self.Has(InstrProfKind::FunctionEntryInstrumentation) ? ", entry block first" : "");
}

size_t InstrumentedProfile::function_count() const {
  size_t count = 0;
  for (const auto& function : contents_->functions) count += function.second.size();
  return count;
}

Count InstrumentedProfile::SumOfCounters() const {
  Count sum = 0;
  for (const auto& function : contents_->functions) {
    for (const Version& version : function.second) AddTo(sum, version.Sum());
  }
  return sum;
}

bool InstrumentedProfile::overflowed() const { return contents_->overflowed; }

void InstrumentedProfile::DropVtableNames() { contents_->vtable_names.clear(); }

void InstrumentedProfile::ScaleBy(Scale scale) {
  if (!scale.changes_counts()) return;
  // LLVM multiplies in 64 bits before it divides, so the fraction has to be short.
  const Count common = std::gcd(scale.numerator, scale.denominator);
  scale = {scale.numerator / common, scale.denominator / common};
  while (scale.denominator > 1 << 12) scale = {scale.numerator / 2, scale.denominator / 2};
  for (auto& function : contents_->functions) {
    for (Version& version : function.second) {
      if (!version.has_counts()) continue;
      version.record.scale(scale.numerator, scale.denominator, contents_->NoteOverflow());
    }
  }
  for (Traces& traces : contents_->traces) {
    for (llvm::TemporalProfTraceTy& trace : traces.kept) trace.Weight = scale(trace.Weight);
  }
}

void InstrumentedProfile::Add(InstrumentedProfile other) {
  Contents& from = *other.contents_;
  for (auto& function : from.functions) {
    for (Version& version : function.second) contents_->Add(function.getKey(), std::move(version));
  }
  contents_->kind |= from.kind;
  contents_->overflowed |= from.overflowed;
  contents_->build_ids.merge(from.build_ids);
  contents_->vtable_names.merge(from.vtable_names);
  std::ranges::move(from.traces, std::back_inserter(contents_->traces));
}

std::set<std::string> InstrumentedProfile::KeepHeaviestVersions() {
  std::set<std::string> names;
  for (auto& function : contents_->functions) {
    auto& versions = function.second;
    std::ranges::sort(versions, {}, [](const Version& version) {
      return std::tuple(version.hash, ~version.Sum(), version.Shape());
    });
    const auto lighter = std::ranges::unique(versions, {}, &Version::hash);
    if (!lighter.empty()) names.emplace(function.getKey());
    versions.erase(lighter.begin(), lighter.end());
  }
  return names;
}

SourceProfile InstrumentedProfile::AsSourceProfile() const {
  SourceProfile profile;
  for (const auto& function : contents_->functions) {
    for (const Version& version : function.second) {
      std::string name(function.getKey());
      if (function.second.size() > 1) StrAppend(name, " #", Hex(version.hash));
      FunctionProfile& view = profile.functions[{name}];
      view.checksum = version.hash;
      if (!version.has_counts()) continue;
      AddTo(view.total, version.Sum());
      uint32_t index = 0;
      for (const Count count : version.record.Counts) AddTo(view.body[{index++}].count, count);
    }
  }
  return profile;
}

std::string InstrumentedProfile::Serialize(bool as_text, bool sparse) && {
  llvm::InstrProfWriter writer(sparse, kTracesKept, kLongestTrace);
  CheckWrite(writer.mergeProfileKind(contents_->kind));
  for (auto& function : contents_->functions) {
    for (Version& version : function.second) {
      llvm::NamedInstrProfRecord named(function.getKey(), version.hash, {});
      static_cast<llvm::InstrProfRecord&>(named) = std::move(version.record);
      writer.addRecord(std::move(named), llvm::consumeError);  // Nothing is left to collide.
    }
  }
  for (const llvm::object::BuildID& id : contents_->build_ids) writer.addBinaryIds(id);
  for (const std::string& name : contents_->vtable_names) writer.addVTableName(name);
  for (Traces& traces : contents_->traces)
    writer.addTemporalProfileTraces(traces.kept, traces.seen);
  if (as_text) return WriteText(writer);
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  CheckWrite(writer.write(stream));
  return bytes;
}

}  // namespace fdo
