#include "gcc/counters/notes_files.h"

#include <filesystem>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/parallel.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

struct NotesPaths {
  std::string notes;
  std::string dump;  // Empty if there is none.
};

// The dump of x.gcno is x.c.069i.profile. Each release has its own number, so the newest wins.
void AddDump(const fs::path& dump, std::map<fs::path, fs::path>& dumps) {
  fs::path notes = dump;
  fs::path& known = dumps[notes.replace_extension().replace_extension().replace_extension(".gcno")];
  if (known.empty() || fs::last_write_time(known) < fs::last_write_time(dump)) known = dump;
}

// Adds the notes at `path`, each with its dump.
void ListNotes(const fs::path& path, std::map<fs::path, NotesPaths>& files) {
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
    files.try_emplace(fs::canonical(one), NotesPaths{one.lexically_normal(), dumps[one]});
  }
}

ObjectGraphs ReadObjectFiles(const NotesPaths& paths, std::shared_ptr<MappedFile>& dump) {
  const MappedFile notes(paths.notes);
  if (paths.dump.empty()) {
    // That is no matter for an object that has no samples.
    return {paths.notes, notes.bytes().empty() ? Notes() : ReadNotes(notes.bytes(), paths.notes),
            [path = paths.notes](uint32_t) -> std::vector<GimpleBlock> {
              Fail(path,
                   ": GCC's dump of these notes, a file that ends in i.profile, is not beside "
                   "them; compile with all the flags that 'create_gcda --print_flags=train' "
                   "prints, and keep both files");
            }};
  }
  dump = std::make_shared<MappedFile>(paths.dump);
  ObjectGraphs object = ReadObjectGraphs(notes.bytes(), dump->bytes(), paths.notes);
  dump->Release(dump->bytes());
  object.read_blocks = [dump, read = object.read_blocks](uint32_t i) { return read(i); };
  return object;
}

// GCC wants counters for a body in each object that may inline it.
void BorrowExternalBodies(std::vector<ObjectGraphs>& objects,
                          const std::vector<std::shared_ptr<MappedFile>>& dumps) {
  using Reader = decltype(ObjectGraphs::read_blocks);
  std::map<std::string, std::optional<std::pair<uint32_t, uint32_t>>> definers;
  auto readers = std::make_shared<std::vector<Reader>>();
  for (const ObjectGraphs& object : objects) {
    for (const std::string& name : object.external_bodies) definers[name];
    readers->push_back(object.read_blocks);
  }
  for (uint32_t i = 0; i < objects.size(); ++i) {
    for (uint32_t index = 0; const NotesFunction& function : objects[i].notes.functions) {
      const auto wanted = definers.find(function.name);
      // A static function of that name has another id.
      if (wanted != definers.end() && function.id == ExternalId(function.name)) {
        wanted->second = {i, index};
      }
      ++index;
    }
  }
  for (uint32_t i = 0; i < objects.size(); ++i) {
    std::vector<NotesFunction>& functions = objects[i].notes.functions;
    std::vector<std::pair<uint32_t, uint32_t>> borrowed;
    for (const std::string& name : objects[i].external_bodies) {
      if (!definers[name]) continue;
      const auto [definer, index] = borrowed.emplace_back(*definers[name]);
      NotesFunction function = objects[definer].notes.functions[index];
      // The checksum has the header's path as this compilation spelled it.
      function.line_checksum = LineChecksum(
          function.line, FindSourcePath(dumps[i]->bytes(), BaseName(function.file)), name);
      function.file = fs::path(objects[definer].notes.directory) / function.file;
      functions.push_back(std::move(function));
    }
    objects[i].read_blocks = [readers, borrowed, i,
                              own = functions.size() - borrowed.size()](uint32_t function) {
      if (function < own) return (*readers)[i](function);
      return (*readers)[borrowed[function - own].first](borrowed[function - own].second);
    };
  }
}

}  // namespace

std::vector<ObjectGraphs> FindNotes(const std::vector<std::string>& paths, int jobs) {
  std::map<fs::path, NotesPaths> found;
  for (const std::string& path : paths) {
    try {
      ListNotes(path, found);
    } catch (const fs::filesystem_error& error) {
      Fail(error.path1().native(), ": cannot be searched for notes: ", error.code().message());
    }
  }
  const std::vector<std::pair<fs::path, NotesPaths>> files(found.begin(), found.end());
  std::vector<ObjectGraphs> objects(files.size());
  std::vector<std::shared_ptr<MappedFile>> dumps(files.size());
  ParallelFor(jobs, files.size(),
              [&](size_t i, int) { objects[i] = ReadObjectFiles(files[i].second, dumps[i]); });
  BorrowExternalBodies(objects, dumps);
  // Linking with LTO leaves such notes.
  std::erase_if(objects, [](const ObjectGraphs& object) { return object.notes.functions.empty(); });
  if (objects.empty()) {
    Fail(paths[0], ": the notes here have no function; name the directory of the objects");
  }
  return objects;
}

}  // namespace fdo
