#include "gcc/counters/notes_index.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/parallel.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// The dump of x.gcno is x.c.069i.profile. Each release has its own number, so the newest wins.
void AddDump(const fs::path& dump, std::map<fs::path, fs::path>& dumps) {
  fs::path notes = dump;
  fs::path& known = dumps[notes.replace_extension().replace_extension().replace_extension(".gcno")];
  if (known.empty() || fs::last_write_time(known) < fs::last_write_time(dump)) known = dump;
}

// Adds the notes at `path`, each with its dump.
void ListNotes(const fs::path& path, std::map<fs::path, NotesFile>& files) {
  std::vector<fs::path> notes;
  std::map<fs::path, fs::path> dumps;
  const bool is_directory = fs::is_directory(path);
  if (!is_directory && !fs::exists(path)) Fail(path.native(), ": no such file or directory");
  const auto see = [&](const fs::path& entry) {
    if (entry.native().ends_with("i.profile")) AddDump(entry, dumps);
    if (entry.extension() == ".gcno" && (is_directory || entry.filename() == path.filename())) {
      notes.push_back(entry);
    }
  };
  if (is_directory) {
    const auto options = fs::directory_options::skip_permission_denied;
    for (const auto& entry : fs::recursive_directory_iterator(path, options)) see(entry);
  } else {
    for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path())) see(entry);
  }
  if (notes.empty()) {
    Fail(path.native(),
         ": holds no .gcno file; name the directory of the objects, and compile them with the "
         "flags that 'create_gcda --print_flags=train' prints");
  }
  for (const fs::path& one : notes) {
    files.try_emplace(fs::canonical(one), NotesFile{one.lexically_normal(), dumps[one]});
  }
}

// The notes have one constructor (C2) or destructor (D2) for all its variants.
std::vector<std::string> BaseVariants(std::string_view name) {
  std::vector<std::string> variants;
  for (size_t at = 3; name.starts_with("_Z") && at < name.size(); ++at) {
    if ((name[at - 1] == 'C' || name[at - 1] == 'D') && (name[at] == '1' || name[at] == '4')) {
      variants.emplace_back(name)[at] = '2';
    }
  }
  return variants;
}

// The assembler takes a name after a star as it stands.
std::string_view WithoutStar(std::string_view name) { return name.substr(name.starts_with('*')); }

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

}  // namespace

std::vector<NotesFile> FindNotes(const std::vector<std::string>& paths, int jobs) {
  std::map<fs::path, NotesFile> found;
  for (const std::string& path : paths) {
    try {
      ListNotes(path, found);
    } catch (const fs::filesystem_error& error) {
      Fail(error.path1().native(), ": cannot be searched for notes: ", error.code().message());
    }
  }
  std::vector<NotesFile> files;
  files.reserve(found.size());
  for (auto& [canonical, file] : found) files.push_back(std::move(file));
  ParallelFor(jobs, files.size(), [&](size_t i, int) {
    const MappedFile file(files[i].path);
    if (!file.bytes().empty()) files[i].notes = ReadNotes(file.bytes(), file.path());
  });
  // Linking with LTO leaves such notes, and GCC 11 leaves them empty.
  std::erase_if(files, [](const NotesFile& file) { return file.notes.functions.empty(); });
  if (files.empty()) {
    Fail(paths[0], ": the notes here have no function; name the directory of the objects");
  }
  return files;
}

NotesIndex::NotesIndex(std::vector<NotesFile> files)
    : files_(std::move(files)), dumps_(files_.size()) {
  for (uint32_t file = 0; file < files_.size(); ++file) {
    const std::vector<NotesFunction>& functions = files_[file].notes.functions;
    for (uint32_t i = 0; i < functions.size(); ++i) {
      by_name_[WithoutStar(functions[i].name)].push_back({file, i});
    }
  }
}

std::span<const NotesFunctionId> NotesIndex::Named(std::string_view symbol) const {
  for (symbol = WithoutStar(symbol);; symbol = symbol.substr(0, symbol.rfind('.'))) {
    if (const auto found = by_name_.find(symbol); found != by_name_.end()) return found->second;
    if (symbol.find('.') == std::string_view::npos) break;
  }
  for (const std::string& variant : BaseVariants(symbol)) {
    if (const auto found = by_name_.find(variant); found != by_name_.end()) return found->second;
  }
  return {};
}

// 0 if the function cannot be the declared one. The debug info's path may have been rewritten, as
// by -fdebug-prefix-map, so the longest common ending wins.
size_t NotesIndex::FitOfFile(NotesFunctionId id, const Declaration& declaration) const {
  const NotesFunction& function = (*this)[id];
  const fs::path noted =
      (fs::path(files_[id.file].notes.directory) / function.file).lexically_normal();
  const fs::path declared = fs::path(declaration.file).lexically_normal();
  if (noted == declared) return SIZE_MAX;
  // A member function may be declared in one file and defined in another.
  const size_t least = declaration.file.empty() || function.name.starts_with("_ZN") ? 1 : 0;
  std::error_code error;
  const bool is_other_file = declared.is_absolute() && fs::exists(noted, error) &&
                             fs::exists(declared, error) && !fs::equivalent(noted, declared, error);
  if (is_other_file || noted.filename() != declared.filename()) return least;
  const std::string& a = noted.native();
  const std::string& b = declared.native();
  return 1 + (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
}

std::vector<NotesFunctionId> NotesIndex::Find(std::string_view symbol,
                                              const Declaration& declaration) const {
  std::vector<NotesFunctionId> best;
  size_t best_fit = 1;
  for (const NotesFunctionId id : Named(symbol)) {
    const size_t fit = FitOfFile(id, declaration);
    if (fit > best_fit) best.clear();
    if (fit >= best_fit) best.push_back(id);
    best_fit = std::max(best_fit, fit);
  }
  return best;
}

const std::vector<GimpleBlock>& NotesIndex::BlocksOf(NotesFunctionId id) const {
  const NotesFile& file = files_[id.file];
  const NotesFunction& function = (*this)[id];
  if (file.dump_path.empty()) {
    Fail(file.path,
         ": GCC's dump of these notes, a file that ends in i.profile, is not beside them; compile "
         "with all the flags that 'create_gcda --print_flags=train' prints, and keep both files");
  }
  LazyDump& dump = dumps_[id.file];
  std::unique_lock lock(dump.mutex);
  if (!dump.file) dump.texts = SplitGimpleDump(dump.file.emplace(file.dump_path).bytes());
  const std::string_view text = dump.texts[function.name];
  LazyBlocks& lazy = dump.functions[id.function];
  lock.unlock();
  std::call_once(lazy.once, [&] {
    std::vector<GimpleBlock> blocks = ReadGimpleBlocks(text);
    if (!HasSameArcs(function, blocks)) return;
    // GCC adds this marker wherever it inlines the function.
    blocks[kEntryBlock].statements = {
        {GimpleStatement::Kind::kMarker, function.line, function.column}};
    lazy.blocks = std::move(blocks);
  });
  if (lazy.blocks.empty()) {
    FailOtherBuild(file, StrCat(file.dump_path, " has another graph for ", Quote(function.name)));
  }
  return lazy.blocks;
}

void FailOtherBuild(const NotesFile& file, std::string_view evidence) {
  Fail(file.path, ": these notes are from another build: ", evidence,
       "; name only the directories of the build that was recorded, or build and record again");
}

}  // namespace fdo
