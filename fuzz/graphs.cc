// The input is the body of the graphs at a profile's end. What the reader accepts must survive
// being written, and its counts being moved from each function to the next.

#include <glog/logging.h>
#include <zstd.h>

#include "formats/graph_trailer.h"
#include "formats/packed.h"
#include "fuzz/fuzz_input.h"
#include "rebase/graph_counts.h"

void fdo::FuzzOne(std::string_view bytes) {
  // No mutation of a file would get past its checksum.
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  std::string trailer("\0FDO-GRAPHS\0\1", 13);
  AppendUleb128(trailer, frame.size());
  const GraphProfile graphs = ParseGraphTrailer(trailer + frame, "input");
  if (graphs.empty()) return;
  const auto rewrite = [&]() noexcept {
    return ParseGraphTrailer(SerializeGraphTrailer(graphs, /*as_text=*/false), "output");
  };
  CHECK(rewrite() == graphs);

  const FunctionGraph* last = &graphs.functions.rbegin()->first;
  for (const auto& [graph, counts] : graphs.functions) {
    MoveGraphCounts(graph.shape, counts, {*last, std::vector<float>(last->shape.edges.size(), 1)});
    last = &graph;
  }
}
