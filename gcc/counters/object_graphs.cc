#include "gcc/counters/object_graphs.h"

#include <algorithm>

#include "base/error.h"

namespace fdo {
namespace {

bool HasSameArcs(const NotesFunction& function, const std::vector<GimpleBlock>& blocks) {
  if (blocks.size() != function.blocks) return false;
  auto arc = function.arcs.begin();
  const auto skip_fake_arcs = [&] {
    arc = std::find_if_not(arc, function.arcs.end(), std::mem_fn(&NotesArc::is_fake));
  };
  for (uint32_t from = 0; from < blocks.size(); ++from) {
    for (const GimpleEdge& edge : blocks[from].successors) {
      if (edge.is_abnormal) continue;
      skip_fake_arcs();
      if (arc == function.arcs.end() || arc->from != from || arc->to != edge.to) return false;
      ++arc;
    }
  }
  skip_fake_arcs();
  return arc == function.arcs.end();
}

std::vector<GimpleBlock> BlocksFromText(const NotesFunction& function, std::string_view text,
                                        std::string_view path) {
  if (function.is_thunk()) return {{.successors = {{kExitBlock, 1}}}, {}};
  std::vector<GimpleBlock> blocks = ReadGimpleBlocks(text);
  if (!HasSameArcs(function, blocks)) {
    FailOtherBuild(path, StrCat("GCC's dump has another graph for ", Quote(function.name)));
  }
  // GCC adds this marker wherever it inlines the function.
  blocks[kEntryBlock].statements = {
      {GimpleStatement::Kind::kMarker, function.line, function.column}};
  return blocks;
}

}  // namespace

ObjectGraphs ReadObjectGraphs(std::string_view notes, std::string_view dump, std::string path) {
  ObjectGraphs object{std::move(path)};
  // For an object with no functions, GCC 11 leaves the notes empty.
  if (!notes.empty()) object.notes = ReadNotes(notes, object.path);
  std::vector<NotesFunction>& functions = object.notes.functions;
  GimpleDump split = SplitGimpleDump(dump);
  if (split.functions.size() > functions.size() || (!split.is_whole && !functions.empty())) {
    Fail(object.path, ": these notes have ", Plural(functions.size(), "function"),
         " and GCC's dump of them has ", split.functions.size(),
         "; one of the two is cut off, so copy or compile them again");
  }
  for (const auto& [name, id] : split.thunks) {
    functions.push_back({.id = id,
                         .name = std::string(name),
                         .blocks = 2,
                         .arcs = {{kEntryBlock, kExitBlock, /*has_counter=*/true}}});
  }
  object.external_bodies.assign(split.external_bodies.begin(), split.external_bodies.end());
  for (const NotesFunction& function : functions) {
    const std::string_view text = split.functions[function.name];
    object.block_readers.emplace_back(std::bind_front(BlocksFromText, function, text, object.path));
  }
  return object;
}

void FailOtherBuild(std::string_view path, std::string_view evidence) {
  Fail(path, ": these notes are from another build: ", evidence,
       "; name only the directories of the build that was recorded, or build and record again");
}

}  // namespace fdo
