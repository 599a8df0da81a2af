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

ObjectGraphs ReadObjectFiles(const NotesPaths& paths) {
  const MappedFile notes(paths.notes);
  if (!paths.dump.empty()) {
    const auto dump = std::make_shared<MappedFile>(paths.dump);
    ObjectGraphs object = ReadObjectGraphs(notes.bytes(), dump->bytes(), paths.notes);
    dump->Release(dump->bytes());
    object.dump = dump;
    return object;
  }
  ObjectGraphs object{paths.notes};
  if (!notes.bytes().empty()) object.notes = ReadNotes(notes.bytes(), paths.notes);
  // A missing dump is no matter for an object that has no samples.
  const auto fail = [path = paths.notes]() -> std::vector<GimpleBlock> {
    Fail(path,
         ": GCC's dump of these notes, a file that ends in i.profile, is not beside them; compile "
         "with all the flags that 'create_gcda --print_flags=train' prints, and keep both files");
  };
  object.block_readers.assign(object.notes.functions.size(), fail);
  return object;
}

// GCC wants counters for a body in each object that may inline it.
void BorrowExternalBodies(std::vector<ObjectGraphs>& objects) {
  std::map<std::string, std::pair<const ObjectGraphs*, size_t>> definers;
  for (const ObjectGraphs& object : objects) {
    for (const std::string& name : object.external_bodies) definers[name];
  }
  for (const ObjectGraphs& object : objects) {
    for (const NotesFunction& function : object.notes.functions) {
      // A static function of that name has another id.
      if (!definers.contains(function.name) || function.id != ExternalId(function.name)) continue;
      definers[function.name] = {&object, &function - object.notes.functions.data()};
    }
  }
  for (ObjectGraphs& object : objects) {
    for (const std::string& name : object.external_bodies) {
      const auto [definer, index] = definers[name];
      if (definer == nullptr) continue;
      NotesFunction& function =
          object.notes.functions.emplace_back(definer->notes.functions[index]);
      object.block_readers.push_back(definer->block_readers[index]);
      // The checksum has the header's path as this compilation spelled it.
      function.line_checksum = LineChecksum(
          function.line, FindSourcePath(object.dump->bytes(), BaseName(function.file)), name);
      function.file = fs::path(definer->notes.directory) / function.file;
    }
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
  ParallelFor(jobs, files.size(),
              [&](size_t i, int) { objects[i] = ReadObjectFiles(files[i].second); });
  BorrowExternalBodies(objects);
  // Linking with LTO leaves such notes.
  std::erase_if(objects, [](const ObjectGraphs& object) { return object.notes.functions.empty(); });
  if (objects.empty()) {
    Fail(paths[0], ": the notes here have no function; name the directory of the objects");
  }
  return objects;
}

}  // namespace fdo
