#include "gcc/counters/notes_index.h"

#include <algorithm>
#include <filesystem>

namespace fdo {
namespace {

namespace fs = std::filesystem;

// The assembler takes a name after a star as it stands.
std::string_view WithoutStar(std::string_view name) { return name.substr(name.starts_with('*')); }

std::string Reversed(std::string_view text) { return {text.rbegin(), text.rend()}; }

}  // namespace

NotesIndex::NotesIndex(std::vector<ObjectGraphs> files)
    : files_(std::move(files)), by_file_(files_.size()) {
  for (uint32_t file = 0; file < files_.size(); ++file) {
    const Notes& notes = files_[file].notes;
    first_entry_.push_back(entries_.size());
    std::unordered_map<std::string_view, std::string_view> paths;
    for (uint32_t i = 0; i < notes.functions.size(); ++i) {
      std::string_view& path = paths[notes.functions[i].file];
      if (path.empty() && !notes.functions[i].is_thunk()) {
        const fs::path whole = fs::path(notes.directory) / notes.functions[i].file;
        path = *reversed_paths_.insert(Reversed(whole.lexically_normal().native())).first;
      }
      entries_.emplace_back().reversed_path = path;
      sorted_.push_back({file, i});
    }
  }
  std::ranges::sort(sorted_, {}, [&](NotesFunctionId id) {
    const NotesFunction& function = (*this)[id];
    return std::tuple(WithoutStar(function.name), EntryOf(id).reversed_path,
                      function.graph_checksum, function.arcs.size(), function.id, id);
  });
  for (const NotesFunctionId& id : sorted_) {
    Functions& named = by_name_[WithoutStar((*this)[id].name)];
    named = {&id - named.size(), named.size() + 1};
    by_file_[id.file].push_back(&id);
  }
}

NotesIndex::Functions NotesIndex::Named(std::string_view symbol) const {
  for (symbol = WithoutStar(symbol);; symbol = symbol.substr(0, symbol.rfind('.'))) {
    if (const auto found = by_name_.find(symbol); found != by_name_.end()) return found->second;
    if (symbol.find('.') == std::string_view::npos) break;
  }
  // The notes have one constructor (C2) or destructor (D2) for all its variants.
  for (size_t at = 3; symbol.starts_with("_Z") && at < symbol.size(); ++at) {
    if (symbol[at - 1] != 'C' && symbol[at - 1] != 'D') continue;
    if (symbol[at] != '1' && symbol[at] != '4') continue;
    const auto found = by_name_.find(std::string(symbol).replace(at, 1, "2"));
    if (found != by_name_.end()) return found->second;
  }
  return {};
}

// The debug info's path may have been rewritten, as by -fdebug-prefix-map, so the longest common
// ending wins.
NotesIndex::Functions NotesIndex::Find(std::string_view symbol,
                                       const Declaration& declaration) const {
  const Functions named = Named(symbol);
  if (named.empty() || declaration.file.empty()) return named;
  const fs::path declared = fs::path(declaration.file).lexically_normal();
  const std::string wanted = Reversed(declared.native());
  const auto path_of = [&](NotesFunctionId id) { return EntryOf(id).reversed_path; };
  const auto exact = std::ranges::equal_range(named, std::string_view(wanted), {}, path_of);
  if (!exact.empty()) return {exact.begin(), exact.end()};

  const auto common = [&](NotesFunctionId id) -> size_t {
    return std::ranges::mismatch(wanted, path_of(id)).in1 - wanted.begin();
  };
  const size_t longest = std::max(exact.begin() == named.begin() ? 0 : common(exact.begin()[-1]),
                                  exact.end() == named.end() ? 0 : common(*exact.end()));
  const Functions best =
      std::ranges::equal_range(named, std::string_view(wanted).substr(0, longest), {},
                               [&](NotesFunctionId id) { return path_of(id).substr(0, longest); });
  const fs::path noted = Reversed(path_of(best[0]));
  std::error_code error;
  const bool is_other_file = declared.is_absolute() && fs::exists(noted, error) &&
                             fs::exists(declared, error) && !fs::equivalent(noted, declared, error);
  if (!is_other_file && noted.filename() == declared.filename()) return best;
  // A member function may be declared in one file and defined in another.
  const NotesFunction& first = (*this)[named[0]];
  return first.name.starts_with("_ZN") || first.is_thunk() ? named : Functions();
}

std::optional<NotesChoice> NotesIndex::Choose(Functions found, NotesChoice home) const {
  if (found.empty()) return std::nullopt;
  const std::vector<const NotesFunctionId*>& own = by_file_[home.id.file];
  const auto at = std::ranges::lower_bound(own, found.data());
  if (at == own.end() || *at > &found.back()) return NotesChoice{found[0], found.size() == 1};
  return NotesChoice{**at, home.is_certain || found.size() == 1};
}

NotesIndex::Functions NotesIndex::CopiesOf(NotesChoice choice) const {
  const auto key = [&](NotesFunctionId id) {
    const NotesFunction& function = (*this)[id];
    return std::tuple(EntryOf(id).reversed_path, function.graph_checksum, function.arcs.size(),
                      choice.is_certain ? function.id : 0);
  };
  const Functions named = by_name_.at(WithoutStar((*this)[choice.id].name));
  return std::ranges::equal_range(named, key(choice.id), {}, key);
}

const std::vector<GimpleBlock>& NotesIndex::BlocksOf(NotesFunctionId id) const {
  Entry& entry = EntryOf(id);
  const std::scoped_lock lock(entry.mutex);
  if (entry.blocks.empty()) entry.blocks = files_[id.file].block_readers[id.function]();
  return entry.blocks;
}

}  // namespace fdo
