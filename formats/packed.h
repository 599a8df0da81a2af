// The encoding of our own files, of graphs and outlines: numbers as ULEB128, and names as indices
// into a table that comes first.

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

// The `size` bytes that the next `packed_size` of `in` hold as a zlib stream.
std::string InflateZlib(ByteCursor& in, uint64_t size, uint64_t packed_size);

class PackedWriter {
 public:
  void Number(uint64_t value) { AppendUleb128(body_, value); }
  void Write(Name name);
  void Write(const std::vector<Feature>& features);
  void Write(const FunctionGraph& graph);

  std::string Bytes() const;

  // Appends those to `out` as one zstd frame with a checksum, after its size.
  void AppendTo(std::string& out) const;

 private:
  std::unordered_map<Name, size_t> indices_;
  std::string names_;
  std::string body_;
};

class PackedReader {
 public:
  // These take what Bytes and AppendTo wrote. `source` is for messages, and must outlive the
  // reader.
  PackedReader(std::string bytes, std::string_view source);
  PackedReader(ByteCursor& in, std::string_view source);

  uint64_t Number() { return in_.Uleb128(); }
  uint64_t Below(uint64_t limit);
  uint32_t Small() { return Below(uint64_t{1} << 32); }
  size_t Length(size_t smallest_item = 1);  // Of a list.
  Name ReadName() { return names_[Below(names_.size())]; }
  std::vector<Feature> ReadFeatures();
  FunctionGraph ReadGraph();

  const ByteCursor& cursor() const { return in_; }

 private:
  std::string bytes_;
  ByteCursor in_;
  std::vector<Name> names_;
};

}  // namespace fdo

#endif  // FDO_FORMATS_PACKED_H_
