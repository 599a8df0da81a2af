// LLVM's binary and extbinary sample formats, written by LLVM's own ProfileData library.

#include <llvm/ProfileData/SampleProfWriter.h>

#include <deque>
#include <mutex>

#include "base/error.h"
#include "base/llvm_compat.h"
#include "formats/llvm_sample_writer.h"

namespace fdo {
namespace {

namespace sp = llvm::sampleprof;

// A profile in LLVM's classes. It borrows the symbol list of the profile that it was made from.
class LlvmProfile {
 public:
  LlvmProfile(const SourceProfile& profile, bool names_are_hashes)
      : names_are_hashes_(names_are_hashes) {
    for (const auto& [context, function] : profile.functions) {
      sp::FunctionSamples& samples = functions_.create(
          profile.traits.context_sensitive ? Frames(context) : Id(context.function));
      samples.addHeadSamples(function.head);
      Fill(samples, function);
    }
    for (const std::string& symbol : profile.symbol_list) symbols_.add(symbol);
  }

  const sp::SampleProfileMap& functions() const { return functions_; }
  sp::ProfileSymbolList& symbols() { return symbols_; }

 private:
  sp::FunctionId Id(const std::string& name) const {
    const uint64_t hash = names_are_hashes_ ? ParseDecimal(name).value_or(0) : 0;
    return hash != 0 ? sp::FunctionId(hash) : sp::FunctionId(llvm::StringRef(name));
  }

  static sp::LineLocation Line(Location location) {
    return {location.offset, location.discriminator};
  }

  sp::SampleContext Frames(const FunctionContext& context) {
    sp::SampleContextFrameVector& frames = contexts_.emplace_back();
    for (const CallerFrame& caller : context.callers) {
      frames.emplace_back(Id(caller.function), Line(caller.call_site));
    }
    frames.emplace_back(Id(context.function), Line({}));
    return {sp::SampleContextFrames(frames)};
  }

  void Fill(sp::FunctionSamples& samples, const FunctionProfile& function) const {
    samples.addTotalSamples(function.total);
    samples.setFunctionHash(function.checksum);
    samples.getContext().setAllAttributes(function.attributes);
    for (const auto& [location, counts] : function.body) {
      samples.addBodySamples(location.offset, location.discriminator, counts.count);
      for (const auto& [target, count] : counts.call_targets) {
        samples.addCalledTargetSamples(location.offset, location.discriminator, Id(target), count);
      }
    }
    for (const auto& [call, callee] : function.inlinees) {
      const sp::FunctionId name = Id(call.callee);
      sp::FunctionSamples& inlinee = samples.functionSamplesAt(Line(call.location))[name];
      inlinee.setFunction(name);
      Fill(inlinee, callee);
    }
  }

  bool names_are_hashes_;
  std::deque<sp::SampleContextFrameVector> contexts_;
  sp::SampleProfileMap functions_;
  sp::ProfileSymbolList symbols_;
};

// LLVM keeps the kind of the profile in process-wide variables.
std::unique_lock<std::mutex> AnnounceKind(const ProfileTraits& traits) {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  sp::FunctionSamples::ProfileIsCS = traits.context_sensitive;
  sp::FunctionSamples::ProfileIsPreInlined = traits.pre_inlined;
  sp::FunctionSamples::ProfileIsProbeBased = traits.probe_based;
  sp::FunctionSamples::ProfileIsFS = traits.flow_sensitive;
  return lock;
}

void Check(std::error_code error) {
  if (error) Fail("LLVM cannot write the profile: ", error.message(), "; try --format=text");
}

}  // namespace

std::string SerializeLlvmBinary(const SourceProfile& profile, const LlvmWriteOptions& options) {
  const bool extended = options.format == LlvmFormat::kExtBinary;
  const bool names_are_hashes = extended && profile.traits.md5_names;
  const auto lock = AnnounceKind(profile.traits);
  LlvmProfile converted(profile, names_are_hashes);

  // The writer goes back to fill in the section table, which this kind of stream allows.
  llvm::SmallString<0> bytes;
  std::unique_ptr<llvm::raw_ostream> stream = std::make_unique<llvm::raw_svector_ostream>(bytes);
  auto created =
      sp::SampleProfileWriter::create(stream, extended ? sp::SPF_Ext_Binary : sp::SPF_Binary);
  Check(created.getError());
  sp::SampleProfileWriter& writer = **created;
  // The layout comes first, as choosing it resets the section flags.
  if (options.split_layout) UseSplitLayout(writer, sp::CtxSplitLayout);
  if (options.compress) writer.setToCompressAllSections();
  if (options.use_md5 || names_are_hashes) writer.setUseMD5();
  if (profile.traits.partial) writer.setPartialProfile();
  writer.setProfileSymbolList(&converted.symbols());
  Check(writer.write(converted.functions()));
  return std::string(bytes);
}

}  // namespace fdo
