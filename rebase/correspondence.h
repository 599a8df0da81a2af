// Which function of the new build each function of the old one became, and where its places went.
//
// Functions pair by name first. One that is left over, an orphan, pairs with an orphan of the other
// build if their code is alike and no other comes close. Less likeness will do if the two have the
// same bare name, or are called from the same line of a paired function.

#ifndef FDO_REBASE_CORRESPONDENCE_H_
#define FDO_REBASE_CORRESPONDENCE_H_

#include <string>
#include <string_view>
#include <vector>

#include "rebase/outline.h"
#include "rebase/place_map.h"
#include "rebase/respelling.h"

namespace fdo {

struct Correspondence {
  // The outlines must outlive it.
  Correspondence(const Outline& old_outline, const Outline& new_outline, int jobs);

  // The stem that a function of the old build has in the new one, outlined or not. Empty if it is
  // gone. A stem that neither build has, as from another library, stays.
  std::string NewStemOf(std::string_view stem) const;

  OutlineIndex before;
  OutlineIndex after;
  std::vector<FunctionId> successors;    // By old id.
  std::vector<FunctionId> predecessors;  // By new id.
  std::vector<PlaceMap> maps;            // By old id, for those that have a successor.
  Respelling respelling;
};

}  // namespace fdo

#endif  // FDO_REBASE_CORRESPONDENCE_H_
