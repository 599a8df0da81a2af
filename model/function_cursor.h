// Adds the records of a file to a function's profile as they are read.
//
// Files list a function's records in the order of its maps, and runs of one program have nearly
// the same records. So the entry after the last one is tried first, and no key is built for it.

#ifndef FDO_MODEL_FUNCTION_CURSOR_H_
#define FDO_MODEL_FUNCTION_CURSOR_H_

#include <string>
#include <string_view>

#include "model/source_profile.h"

namespace fdo {

class FunctionCursor {
 public:
  explicit FunctionCursor(FunctionProfile& function)
      : function_(&function),
        next_location_(function.body.begin()),
        next_inlinee_(function.inlinees.begin()) {}

  FunctionProfile& function() const { return *function_; }

  LocationCounts& At(Location location) {
    auto& body = function_->body;
    if (next_location_ == body.end() || next_location_->first != location) {
      next_location_ = body.try_emplace(next_location_, location);
    }
    return (next_location_++)->second;
  }

  FunctionProfile& Inlinee(Location location, std::string_view callee) {
    auto& inlinees = function_->inlinees;
    if (next_inlinee_ == inlinees.end() || next_inlinee_->first.location != location ||
        next_inlinee_->first.callee != callee) {
      next_inlinee_ = inlinees.try_emplace(next_inlinee_, {location, std::string(callee)});
    }
    return (next_inlinee_++)->second;
  }

 private:
  FunctionProfile* function_;
  decltype(FunctionProfile::body)::iterator next_location_;
  decltype(FunctionProfile::inlinees)::iterator next_inlinee_;
};

inline Count& CallTarget(LocationCounts& counts, std::string_view name) {
  auto found = counts.call_targets.lower_bound(name);
  if (found == counts.call_targets.end() || found->first != name) {
    found = counts.call_targets.emplace_hint(found, name, 0);
  }
  return found->second;
}

}  // namespace fdo

#endif  // FDO_MODEL_FUNCTION_CURSOR_H_
