#include "gcc/counters/own_notes.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "gcc/counters/linked_object.h"

namespace fdo {
namespace {

using Verdict = LinkedObject::Verdict;

// A source is compiled a few times at most. More copies than this are those of a header.
constexpr size_t kMostObjectsToCompare = 16;

bool IsFromHeader(const NotesFunction& function) {
  const std::string ending = std::filesystem::path(function.file).extension();
  return !ending.starts_with(".c") && ending != ".C";
}

NotesIndex::Functions CandidatesFor(const SampledFunction& function, const NotesIndex& index) {
  if (function.source.unit->compiler.family != Compiler::Family::kGcc) return {};
  std::vector<std::string_view> names = {function.function.name,
                                         function.source.declaration().name};
  names.insert(names.end(), function.function.aliases.begin(), function.function.aliases.end());
  NotesIndex::Functions best;
  for (const std::string_view name : names) {
    const NotesIndex::Functions found = index.Find(name, function.source.declaration());
    if (found.empty()) continue;
    // Folded code has the names of several functions, and the debug info of one.
    if (index[found[0]].line == function.source.declaration().line) return found;
    if (best.empty()) best = found;
  }
  return best;
}

// Finds the notes of the functions of one compilation unit. The objects that it is known to be
// made of are its homes. Only LTO gives a unit several.
class UnitFinder {
 public:
  UnitFinder(const Binary& binary, const SymbolMap& symbols, const NotesIndex& index,
             std::set<uint32_t>& unlinked, std::map<uint32_t, std::string>& doubts)
      : binary_(binary), symbols_(symbols), index_(index), unlinked_(unlinked), doubts_(doubts) {}

  // Functions with fewer candidates must come first. Also says whether the choice is proven.
  std::pair<NotesChoice, bool> Find(const Function& function, NotesIndex::Functions candidates) {
    std::optional<NotesChoice> choice = AtHome(candidates);
    const bool is_at_home = choice.has_value();
    if (!is_at_home || Compare(function, choice->id) >= Verdict::kOtherCopy) {
      const std::optional<NotesChoice> by_code = ByCode(function, candidates);
      choice = by_code ? by_code : choice.value_or(NotesChoice{candidates[0]});
    }
    const Verdict verdict = Compare(function, choice->id);
    const std::string& path = index_.files()[choice->id.file].path;
    // An object with no notes may have a header's function too, so that says little of this unit.
    const bool is_telling = !IsFromHeader(index_[choice->id]);
    if (verdict >= Verdict::kOtherCopy &&
        (is_at_home || (is_telling && candidates.size() <= kMostObjectsToCompare))) {
      FailOtherBuild(path, StrCat("their object has other code for ", Quote(function.name),
                                  " than ", binary_.path()));
    }
    if (verdict != Verdict::kSame) NoteDoubt(*choice, candidates);
    if (choice->is_certain && is_telling) homes_.insert(choice->id.file);
    // Graphs that are not from a file of notes came with the binary.
    return {*choice, verdict == Verdict::kSame || !path.ends_with(".gcno")};
  }

 private:
  Verdict Compare(const Function& function, NotesFunctionId id) {
    const LinkedObject& object =
        objects_.try_emplace(id.file, index_.files()[id.file].path).first->second;
    return object.Compare(function, binary_.elf(), symbols_);
  }

  std::optional<NotesChoice> AtHome(NotesIndex::Functions candidates) const {
    std::optional<NotesChoice> first;
    if (candidates.size() == 1 && !homes_.contains(candidates[0].file)) return first;
    for (const uint32_t home : homes_) {
      const std::optional<NotesChoice> choice = index_.Choose(candidates, {{home}, true});
      if (!choice || choice->id.file != home) continue;
      if (first) return NotesChoice{first->id};
      first = choice;
    }
    return first;
  }

  // The candidate whose object has the function's code, or else may have it.
  std::optional<NotesChoice> ByCode(const Function& function, NotesIndex::Functions candidates) {
    if (candidates.size() > kMostObjectsToCompare) return std::nullopt;
    std::multimap<Verdict, NotesFunctionId> possible;
    for (const NotesFunctionId id : candidates) {
      const Verdict verdict = Compare(function, id);
      if (verdict <= Verdict::kUnknown) possible.emplace(verdict, id);
      if (verdict == Verdict::kDifferent && index_[id].id == ExternalId(index_[id].name)) {
        unlinked_.insert(id.file);
      }
    }
    if (possible.empty()) return std::nullopt;
    return NotesChoice{possible.begin()->second, possible.count(possible.begin()->first) == 1};
  }

  void NoteDoubt(NotesChoice choice, NotesIndex::Functions candidates) {
    const ObjectGraphs& file = index_.files()[choice.id.file];
    const NotesFunction& function = index_[choice.id];
    if (!file.path.ends_with(".gcno") || doubts_.contains(choice.id.file)) return;
    const auto is_newer = [&](const std::filesystem::path& path) {
      std::error_code error;
      return last_write_time(path, error) > std::filesystem::last_write_time(binary_.path(), error);
    };
    if (is_newer(file.path) &&
        is_newer(std::filesystem::path(file.notes.directory) / function.file)) {
      doubts_[choice.id.file] =
          StrCat("they and ", function.file, " are newer than ", binary_.path());
    } else if (!choice.is_certain && !IsFromHeader(function) &&
               index_.CopiesOf(choice).size() < candidates.size()) {
      doubts_[choice.id.file] = StrCat("other notes have another graph for ", Quote(function.name));
    }
  }

  const Binary& binary_;
  const SymbolMap& symbols_;
  const NotesIndex& index_;
  std::set<uint32_t>& unlinked_;
  std::map<uint32_t, std::string>& doubts_;
  std::set<uint32_t> homes_;
  std::map<uint32_t, LinkedObject> objects_;
};

}  // namespace

OwnNotes FindOwnNotes(const Binary& binary, const SymbolMap& symbols,
                      std::span<const SampledFunction> functions, const NotesIndex& index,
                      Diagnostics& diagnostics) {
  std::vector<NotesIndex::Functions> candidates;
  std::map<const SourceUnit*, size_t> numbers;
  std::map<size_t, std::set<std::pair<size_t, size_t>>> units;
  for (size_t i = 0; i < functions.size(); ++i) {
    candidates.push_back(CandidatesFor(functions[i], index));
    const size_t unit = numbers.try_emplace(functions[i].source.unit.get(), i).first->second;
    if (!candidates[i].empty()) units[unit].emplace(candidates[i].size(), i);
  }
  OwnNotes own{std::vector<std::optional<NotesChoice>>(functions.size()),
               std::vector<bool>(functions.size())};
  std::map<uint32_t, std::string> doubts;
  for (const auto& [unit, members] : units) {
    UnitFinder finder(binary, symbols, index, own.unlinked, doubts);
    for (const auto& [size, i] : members) {
      const auto [choice, is_proven] = finder.Find(functions[i].function, candidates[i]);
      own.of_function[i] = choice;
      own.is_proven[i] = is_proven;
    }
  }
  for (const std::optional<NotesChoice>& choice : own.of_function) {
    if (choice) own.unlinked.erase(choice->id.file);
  }
  if (!doubts.empty()) {
    diagnostics.Warn(index.files()[doubts.begin()->first].path,
                     ": these notes may be from another build: ", doubts.begin()->second,
                     "; name only the directories of the build that was recorded");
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
  const NotesFunctionId id = frames.frames[0].function.id;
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
  const std::string& file = index.files()[id.file].path;
  if (3 * moved > markers) {
    FailOtherBuild(file, StrCat(Quote(notes.name), " is at line ", notes.line,
                                " in them and at line ", line, " in the binary"));
  }
  // The markers of a body with no notes also lie among the instructions of its caller.
  if (std::ranges::count(frames.of_scope, kNoFrame) == 0 && markers >= kEnoughMarkers &&
      4 * on_known_lines < markers) {
    FailOtherBuild(file, StrCat(Quote(notes.name), " has other statements in the binary"));
  }
}

}  // namespace fdo
