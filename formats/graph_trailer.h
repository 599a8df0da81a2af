// The counts on graphs, which follow the rest of a profile in a form that compilers pass over.

#ifndef FDO_FORMATS_GRAPH_TRAILER_H_
#define FDO_FORMATS_GRAPH_TRAILER_H_

#include <string>
#include <string_view>

#include "model/graph_profile.h"

namespace fdo {

// In a file of text it is a comment.
std::string SerializeGraphTrailer(const GraphProfile& graphs, bool as_text);

// Takes the trailer off the end of `bytes`. Empty if they have none.
std::string_view TakeGraphTrailer(std::string_view& bytes);

// Of no trailer, an empty profile.
GraphProfile ParseGraphTrailer(std::string_view trailer, std::string_view path);

}  // namespace fdo

#endif  // FDO_FORMATS_GRAPH_TRAILER_H_
