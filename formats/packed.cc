#include "formats/packed.h"

#include <glog/logging.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

namespace fdo {
namespace {

std::string Unpack(ByteCursor& in) {
  constexpr uint64_t kBestRatio = 10000;
  const std::string_view frame = in.Bytes(in.Uleb128());
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size / kBestRatio > frame.size()) in.FailDamaged("the graphs have an impossible size");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) != size) {
    in.FailDamaged("the graphs do not unpack");
  }
  return bytes;
}

}  // namespace

void AppendUleb128(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::string InflateZlib(ByteCursor& in, uint64_t size, uint64_t packed_size) {
  constexpr uint64_t kBestRatio = 1032;
  const auto* packed = reinterpret_cast<const Bytef*>(in.Bytes(packed_size).data());
  if (size / kBestRatio > packed_size) in.FailDamaged("the unpacked size is impossible");
  std::string bytes(size, '\0');
  uLongf written = size;
  const int status =
      uncompress(reinterpret_cast<Bytef*>(bytes.data()), &written, packed, packed_size);
  if (status != Z_OK || written != size) in.FailDamaged("compressed data does not unpack");
  return bytes;
}

void PackedWriter::Write(Name name) {
  const auto [entry, is_new] = indices_.try_emplace(name, indices_.size());
  Number(entry->second);
  if (!is_new) return;
  AppendUleb128(names_, name.str().size());
  names_ += name.str();
}

void PackedWriter::Write(const std::vector<Feature>& features) {
  Number(features.size());
  for (const Feature feature : features) AppendInteger(body_, feature);
}

void PackedWriter::Write(const FunctionGraph& graph) {
  for (const Name name : {graph.name, graph.file, graph.unit, graph.program}) Write(name);
  const Shape& shape = graph.shape;
  Number(shape.checksum);
  Number(shape.blocks.size());
  for (uint32_t i = 0; i < shape.blocks.size(); ++i) {
    const auto& [features, test, probe] = shape.blocks[i];
    Write(features);
    Number(uint64_t{test.form} << 1 | (test.is_ordered ? 1 : 0));
    Write(test.leaves);
    Number(probe);
    Number(shape.EdgesFrom(i).size());
    for (const ShapeEdge& edge : shape.EdgesFrom(i)) {
      Number((edge.to + shape.blocks.size() - i) % shape.blocks.size());
      Number(static_cast<uint8_t>(edge.kind));
    }
    Number(shape.CallsIn(i).size());
    for (const ShapeCall& call : shape.CallsIn(i)) {
      Write(call.callee);
      Number(call.probe);
    }
  }
}

std::string PackedWriter::Bytes() const {
  std::string count;
  AppendUleb128(count, indices_.size());
  return count + names_ + body_;
}

void PackedWriter::AppendTo(std::string& out) const {
  const std::string bytes = Bytes();
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress2(zstd.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  CHECK(!ZSTD_isError(size));
  AppendUleb128(out, size);
  out.append(frame, 0, size);
}

PackedReader::PackedReader(ByteCursor& in, std::string_view source)
    : PackedReader(Unpack(in), source) {}

PackedReader::PackedReader(std::string bytes, std::string_view source)
    : bytes_(std::move(bytes)), in_(bytes_, source) {
  names_.resize(Length());
  for (Name& name : names_) name = in_.Bytes(Number());
}

uint64_t PackedReader::Below(uint64_t limit) {
  const uint64_t value = Number();
  if (value >= limit) in_.FailDamaged("a number is out of range");
  return value;
}

size_t PackedReader::Length(size_t smallest_item) {
  const uint64_t length = Number();
  in_.Expect(length, smallest_item);
  return length;
}

std::vector<Feature> PackedReader::ReadFeatures() {
  std::vector<Feature> features(Length());
  for (Feature& feature : features) feature = in_.U16();
  return features;
}

FunctionGraph PackedReader::ReadGraph() {
  FunctionGraph graph{ReadName(), ReadName(), ReadName(), ReadName()};
  Shape& shape = graph.shape;
  shape.checksum = Number();
  shape.blocks.resize(Length());
  const size_t size = shape.blocks.size();
  if (size < 2) in_.FailDamaged("a graph has no entry and exit");
  for (uint32_t i = 0; i < size; ++i) {
    auto& [features, test, probe] = shape.blocks[i];
    features = ReadFeatures();
    const uint64_t form = Number();
    test = {static_cast<uint32_t>(form >> 1), (form & 1) != 0, ReadFeatures()};
    probe = Small();
    for (size_t left = Length(); left > 0; --left) {
      const auto to = static_cast<uint32_t>((i + Below(size)) % size);
      if (to == 0 || i == 1) in_.FailDamaged("an edge leads into an entry or out of an exit");
      constexpr uint32_t kKinds = static_cast<uint32_t>(ShapeEdge::Kind::kFake) + 1;
      shape.edges.push_back({i, to, static_cast<ShapeEdge::Kind>(Below(kKinds))});
    }
    for (size_t left = Length(); left > 0; --left) shape.calls.push_back({i, ReadName(), Small()});
  }
  return graph;
}

}  // namespace fdo
