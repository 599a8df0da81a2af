#include "formats/graph_trailer.h"

#include <llvm/Support/Base64.h>

#include "base/error.h"
#include "formats/packed.h"

namespace fdo {
namespace {

// No name holds a NUL, so the binary mark cannot be part of one.
constexpr std::string_view kBinaryMark("\0FDO-GRAPHS\0", 12);
constexpr std::string_view kTextMark = "\n# Graphs for fdo_cc";
constexpr uint64_t kGraphsVersion = 1;

std::string PackGraphs(const GraphProfile& graphs) {
  PackedWriter out;
  out.Number(graphs.units.size());
  for (const auto& [unit, ran] : graphs.units) {
    out.Write(unit);
    out.Number(ran ? 1 : 0);
  }
  out.Number(graphs.known.size());
  uint32_t last = 0;
  for (const uint32_t hash : graphs.known) out.Number(hash - std::exchange(last, hash));
  out.Number(graphs.functions.size());
  for (const auto& [graph, counts] : graphs.functions) {
    out.Write(graph);
    for (const Count count : counts.edges) out.Number(count);
    out.Number(counts.targets.size());
    for (const auto& [key, count] : counts.targets) {
      out.Number(key.first);
      out.Write(key.second);
      out.Number(count);
    }
    out.Number(counts.values.size());
    for (const auto& [key, count] : counts.values) {
      const auto [block, place, value] = key;
      for (const Count number : {Count{block}, Count{place}, Count{value}, count})
        out.Number(number);
    }
    out.Number(counts.first_call);
  }
  std::string bytes;
  AppendUleb128(bytes, kGraphsVersion);
  out.AppendTo(bytes);
  return bytes;
}

GraphProfile UnpackGraphs(std::string_view bytes, std::string_view path) {
  ByteCursor cursor(bytes, path);
  if (const uint64_t version = cursor.Uleb128(); version != kGraphsVersion) {
    Fail(path, ": has graphs of version ", version,
         ", which this release cannot read; update fdo-tools");
  }
  PackedReader in(cursor, path);
  if (!cursor.at_end()) cursor.FailDamaged("there are bytes after the graphs");
  GraphProfile graphs;
  for (size_t left = in.Length(); left > 0; --left) {
    const Name unit = in.ReadName();
    graphs.units[unit] = in.Below(2) != 0;
  }
  uint32_t hash = 0;
  for (size_t left = in.Length(); left > 0; --left) {
    graphs.known.insert(graphs.known.end(), hash += in.Small());
  }
  for (size_t left = in.Length(); left > 0; --left) {
    auto& [graph, counts] = *graphs.functions.try_emplace(graphs.functions.end(), in.ReadGraph());
    counts.edges.resize(graph.shape.edges.size());
    for (Count& count : counts.edges) count = in.Number();
    for (size_t targets = in.Length(); targets > 0; --targets) {
      const std::pair<uint32_t, Name> key{in.Below(graph.shape.calls.size()), in.ReadName()};
      counts.targets[key] = in.Number();
    }
    for (size_t values = in.Length(); values > 0; --values) {
      const std::tuple<uint32_t, uint32_t, uint32_t> key{in.Below(graph.shape.blocks.size()),
                                                         in.Small(), in.Small()};
      counts.values[key] = in.Number();
    }
    counts.first_call = in.Small();
  }
  return graphs;
}

}  // namespace

std::string SerializeGraphTrailer(const GraphProfile& graphs, bool as_text) {
  constexpr size_t kLineLength = 96;
  if (graphs.empty()) return "";
  if (!as_text) return StrCat(kBinaryMark, PackGraphs(graphs));
  const std::string digits = llvm::encodeBase64(PackGraphs(graphs));
  std::string text = StrCat(kTextMark.substr(1), '\n');
  for (size_t at = 0; at < digits.size(); at += kLineLength) {
    StrAppend(text, '#', std::string_view(digits).substr(at, kLineLength), '\n');
  }
  return text;
}

std::string_view TakeGraphTrailer(std::string_view& bytes) {
  constexpr size_t kHeadWithZero = 24;  // That of gcov and of extbinary has one by then.
  const bool is_text = bytes.substr(0, kHeadWithZero).find('\0') == std::string_view::npos;
  // Most files of text need no search, as they do not end with a comment.
  if (is_text &&
      !bytes.substr(bytes.rfind('\n', bytes.find_last_not_of("\r\n ")) + 1).starts_with('#'))
    return "";
  const std::string_view mark = is_text ? kTextMark : kBinaryMark;
  const void* found = memmem(bytes.data(), bytes.size(), mark.data(), mark.size());
  if (found == nullptr) return "";
  const size_t at = static_cast<const char*>(found) - bytes.data();
  // Text keeps the end of its last line.
  return std::exchange(bytes, bytes.substr(0, at + (is_text ? 1 : 0))).substr(at);
}

GraphProfile ParseGraphTrailer(std::string_view trailer, std::string_view path) {
  if (trailer.empty()) return {};
  if (trailer.starts_with(kBinaryMark))
    return UnpackGraphs(trailer.substr(kBinaryMark.size()), path);
  std::string digits(trailer.substr(kTextMark.size()));
  std::erase_if(digits, [](char c) { return c == '#' || c <= ' '; });
  std::vector<char> bytes;
  if (llvm::errorToBool(llvm::decodeBase64(digits, bytes))) {
    Fail(path, ": the graphs at its end are cut off or have other text after them; copy or ",
         "convert it again, and add profiles up with profile_merger");
  }
  return UnpackGraphs({bytes.data(), bytes.size()}, path);
}

}  // namespace fdo
