#include "optimize/results.h"

#include <algorithm>
#include <thread>

#include "base/mapped_file.h"
#include "base/text.h"

namespace fdo {
namespace {

std::vector<std::string> PlacesToWatch(std::string command) {
  std::ranges::replace_if(
      command,
      [](char c) { return std::string_view("\t\n\"'<>=;&|()").find(c) != std::string::npos; }, ' ');
  std::vector<std::string> places = {"."};
  for (const std::string_view word : Split(command, ' ')) {
    const std::string path(word);
    const bool is_outside = path.starts_with('/') || path.starts_with("../");
    const bool is_special = path.starts_with("/dev/") || path.starts_with("/proc/");
    if (is_outside && !is_special && !IsDirectory(path)) places.push_back(path);
  }
  return places;
}

}  // namespace

Results::Hashes Results::Watch(const std::function<void()>& run) {
  const auto list = [&] { return ListFiles(written_ ? *written_ : PlacesToWatch(command_)); };
  const FileTimes before = list();
  // A file that is written again within one tick of the kernel's clock would keep its time.
  if (!before.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  run();
  const std::vector<std::string> changed = ChangedFiles(before, list());
  if (!written_) written_ = changed;
  Hashes hashes = {{output_, HashFile(output_)}};
  for (const std::string& path : *written_) hashes[path] = std::nullopt;
  for (const std::string& path : changed) hashes[path] = HashFile(path);
  return hashes;
}

void Results::Learn(const Hashes& plain) {
  if (expected_.empty()) expected_ = plain;
  writes_files_ = std::ranges::any_of(
      plain, [&](const auto& file) { return file.first != output_ && file.second; });
  for (const auto& [path, hash] : expected_) {
    if (plain.at(path) != hash) varying_.insert(path);
  }
}

std::string Results::FindDifference(const Hashes& hashes) const {
  for (const auto& [path, hash] : expected_) {
    if (!varying_.contains(path) && hashes.at(path) != hash) return NameOf(path);
  }
  return "";
}

// That nothing was printed or written shows nothing.
ComparedResults Results::Describe() const {
  const uint64_t of_nothing = std::hash<std::string_view>()("");
  ComparedResults comparison;
  for (const auto& [path, hash] : expected_) {
    if (varying_.contains(path)) {
      comparison.varying.push_back(NameOf(path));
    } else if (hash != of_nothing) {
      comparison.compared.push_back(NameOf(path));
    }
  }
  return comparison;
}

std::string Results::NameOf(const std::string& path) const {
  return path == output_ ? "output" : "file " + PathFromTop(path);
}

}  // namespace fdo
