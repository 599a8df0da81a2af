// Adds the records of a file to a function's profile as they are read, in whatever order.

#ifndef FDO_MODEL_FUNCTION_CURSOR_H_
#define FDO_MODEL_FUNCTION_CURSOR_H_

#include <ranges>
#include <string_view>

#include "model/source_profile.h"

namespace fdo {

// A reference that it returns lasts until the next call of the same method.
class FunctionCursor {
 public:
  explicit FunctionCursor(FunctionProfile& function)
      : function_(&function), body_(function.body), inlinees_(function.inlinees) {
    // A sum's arrays and names lie all over the heap, and a merge would wait for each in turn.
    for (const auto& [call, inlinee] : function.inlinees | std::views::take(kFetchedAhead)) {
      __builtin_prefetch(&call.callee.str());
      __builtin_prefetch(inlinee.body.begin());
      __builtin_prefetch(inlinee.inlinees.begin());
    }
  }

  FunctionProfile& function() const { return *function_; }

  LocationCounts& At(Location location) { return body_[location]; }

  FunctionProfile& Inlinee(Location location, Name callee) { return inlinees_[{location, callee}]; }

  // The same, but the name is interned only if it is not the expected one.
  FunctionProfile& InlineeSpelled(Location location, std::string_view callee) {
    FunctionProfile* next = inlinees_.NextIf([&](const InlinedCall& call) {
      return call.location == location && call.callee == callee;
    });
    return next != nullptr ? *next : Inlinee(location, callee);
  }

  // The function is whole only after this.
  void Finish() {
    body_.Finish();
    inlinees_.Finish();
  }

 private:
  // Bounded, since a file may open one function many times.
  static constexpr int kFetchedAhead = 16;

  FunctionProfile* function_;
  SortedMapFiller<Location, LocationCounts> body_;
  SortedMapFiller<InlinedCall, FunctionProfile> inlinees_;
};

using CallTargetFiller = SortedMapFiller<Name, Count>;

}  // namespace fdo

#endif  // FDO_MODEL_FUNCTION_CURSOR_H_
