#include "gcc/counters/own_notes.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace fdo {
namespace {

using Copies = std::vector<NotesFunctionId>;

Copies CandidatesFor(const SampledFunction& function, const NotesIndex& index) {
  if (function.source.unit->compiler.family != Compiler::Family::kGcc) return {};
  std::vector<std::string_view> names = {function.function.name,
                                         function.source.declaration().name};
  names.insert(names.end(), function.function.aliases.begin(), function.function.aliases.end());
  Copies best;
  for (const std::string_view name : names) {
    Copies found = index.Find(name, function.source.declaration());
    if (found.empty()) continue;
    // Folded code has the names of several functions, and the debug info of one.
    if (index[found[0]].line == function.source.declaration().line) return found;
    if (best.empty()) best = std::move(found);
  }
  return best;
}

}  // namespace

// Where several objects define a function, its unit's other functions say which object is meant.
std::vector<Copies> FindOwnNotes(std::span<const SampledFunction> functions,
                                 const NotesIndex& index) {
  std::vector<Copies> own;
  std::set<std::pair<const SourceUnit*, uint32_t>> homes;
  for (const SampledFunction& function : functions) {
    own.push_back(CandidatesFor(function, index));
    if (own.back().size() == 1) homes.emplace(function.source.unit.get(), own.back()[0].file);
  }
  for (size_t i = 0; i < own.size(); ++i) {
    const auto at_home = std::ranges::find_if(own[i], [&](NotesFunctionId id) {
      return homes.contains({functions[i].source.unit.get(), id.file});
    });
    own[i] = ChooseCopies(index, own[i], at_home == own[i].end() ? UINT32_MAX : at_home->file);
  }
  return own;
}

// The debug info may give the line of another declaration, and not all that the line table calls a
// marker is a statement. So the evidence is that the markers moved too, or that few fit at all.
void CheckSameSource(const NotesIndex& index, const Frames& frames, const SourceMap& source) {
  constexpr size_t kEnoughMarkers = 8;
  std::vector<std::pair<uint32_t, uint32_t>> places;
  for (const Frame& frame : frames.frames) {
    for (const GimpleBlock& block : *frame.blocks) {
      for (const GimpleStatement& one : block.statements) places.emplace_back(one.line, one.column);
    }
  }
  std::ranges::sort(places);
  const NotesFunctionId id = frames.frames[0].functions[0];
  const NotesFunction& notes = index[id];
  const uint32_t line = source.declaration().line;
  size_t markers = 0;
  size_t on_known_lines = 0;
  size_t moved = 0;
  for (const StatementMarker& marker : source.statements) {
    if (frames.of_scope[source.SpanAt(marker.address).scope] == kNoFrame) continue;
    const auto fits = [&](uint32_t at) {
      return std::ranges::binary_search(places, std::pair(at, marker.column));
    };
    ++markers;
    if (std::ranges::binary_search(places, marker.line, {},
                                   &std::pair<uint32_t, uint32_t>::first)) {
      ++on_known_lines;
    }
    if (line != notes.line && !fits(marker.line) && fits(marker.line - line + notes.line)) ++moved;
  }
  const NotesFile& file = index.files()[id.file];
  if (3 * moved > markers) {
    FailOtherBuild(file, StrCat(Quote(notes.name), " is at line ", notes.line,
                                " in them and at line ", line, " in the binary"));
  }
  if (markers >= kEnoughMarkers && 4 * on_known_lines < markers) {
    FailOtherBuild(file, StrCat(Quote(notes.name), " has other statements in the binary"));
  }
}

}  // namespace fdo
