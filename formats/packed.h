// The encoding of our own files of graphs: numbers as ULEB128, and names as indices into a table
// that comes first, all in one zstd frame with a checksum.

#ifndef FDO_FORMATS_PACKED_H_
#define FDO_FORMATS_PACKED_H_

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/byte_cursor.h"
#include "model/graph_profile.h"

namespace fdo {

void AppendUleb128(std::string& out, uint64_t value);

class PackedWriter {
 public:
  void Number(uint64_t value) { AppendUleb128(body_, value); }
  void Write(Name name);
  void Write(const FunctionGraph& graph);

  // Appends the frame to `out`, after its size.
  void AppendTo(std::string& out) const;

 private:
  void Write(const std::vector<Feature>& features);

  std::unordered_map<Name, size_t> indices_;
  std::string names_;
  std::string body_;
};

class PackedReader {
 public:
  // Takes what AppendTo wrote from `in`. `source` is for messages, and must outlive the reader.
  PackedReader(ByteCursor& in, std::string_view source);

  uint64_t Number() { return in_.Uleb128(); }
  uint32_t Below(uint64_t limit);
  uint32_t Small() { return Below(uint64_t{1} << 32); }
  size_t Length();  // Of a list.
  Name ReadName() { return names_[Below(names_.size())]; }
  FunctionGraph ReadGraph();

 private:
  std::vector<Feature> ReadFeatures();

  std::string bytes_;
  ByteCursor in_;
  std::vector<Name> names_;
};

}  // namespace fdo

#endif  // FDO_FORMATS_PACKED_H_
