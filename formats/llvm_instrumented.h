// The counters that clang's -fprofile-generate and -fprofile-instr-generate write: raw, indexed or
// as text. LLVM's ProfileData library reads and writes them, so the versions are that library's.

#ifndef FDO_FORMATS_LLVM_INSTRUMENTED_H_
#define FDO_FORMATS_LLVM_INSTRUMENTED_H_

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "model/scale.h"
#include "model/source_profile.h"

namespace fdo {

// A function is a name and a hash. Two with the same of both should have as many counters; those
// that do not are held apart, as versions, until KeepHeaviestVersions.
class InstrumentedProfile {
 public:
  InstrumentedProfile();
  InstrumentedProfile(std::string_view bytes, const std::string& path);
  InstrumentedProfile(InstrumentedProfile&& other) noexcept;
  InstrumentedProfile& operator=(InstrumentedProfile&& other) noexcept;
  ~InstrumentedProfile();

  // Such as "IR counters". Profiles of different kinds cannot be added.
  std::string kind() const;

  size_t function_count() const;
  Count SumOfCounters() const;
  bool overflowed() const;

  void DropVtableNames();
  void ScaleBy(Scale scale);
  void Add(InstrumentedProfile other);

  // Returns the names of the functions that had several.
  std::set<std::string> KeepHeaviestVersions();

  // For reports: a location's offset is the index of a counter, and the checksum is the hash.
  SourceProfile AsSourceProfile() const;

  // `sparse` leaves out the functions that never ran.
  std::string Serialize(bool as_text, bool sparse) &&;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_INSTRUMENTED_H_
