// Locations and contexts as profiles, reports and messages spell them.

#ifndef FDO_MODEL_LABELS_H_
#define FDO_MODEL_LABELS_H_

#include <string>

#include "base/text.h"
#include "model/source_profile.h"

namespace fdo {

// "12", or "12.3" with a discriminator.
inline void AppendLocation(std::string& out, Location location) {
  StrAppend(out, location.offset);
  if (location.discriminator != 0) StrAppend(out, '.', location.discriminator);
}

inline std::string LocationLabel(Location location) {
  std::string label;
  AppendLocation(label, location);
  return label;
}

// "main:3 @ work:8.1 @ leaf", or just "leaf".
inline std::string ContextLabel(const FunctionContext& context) {
  std::string label;
  for (const CallerFrame& caller : context.callers) {
    StrAppend(label, caller.function, ':', LocationLabel(caller.call_site), " @ ");
  }
  return label += context.function.str();
}

}  // namespace fdo

#endif  // FDO_MODEL_LABELS_H_
