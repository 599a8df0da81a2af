// Sections of several huge pages, inflated and given up part by part.

#include "symbolize/compressed_section.h"

#include <elf.h>
#include <gtest/gtest.h>
#include <zlib.h>
#include <zstd.h>

#include <random>

#include "base/byte_cursor.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

// The parameter is ch_type: 1 for zlib and 2 for zstd.
class LargeSection : public testing::TestWithParam<uint32_t> {
 protected:
  void SetUp() override {
    while (plain_.size() < 9 << 20) plain_.append(random_() % 999, static_cast<char>(random_()));
    uLongf size = stream_.size();
    if (GetParam() == ELFCOMPRESS_ZLIB) {
      compress2(reinterpret_cast<Bytef*>(stream_.data()), &size,
                reinterpret_cast<const Bytef*>(plain_.data()), plain_.size(), 1);
    } else {
      size = ZSTD_compress(stream_.data(), size, plain_.data(), plain_.size(), 1);
    }
    stream_.resize(size);
  }

  // The section lies behind the header of a file that has nothing else.
  InflatedSection& Open(uint64_t claimed_size) {
    std::string bytes = "\177ELF\2\1\1";
    bytes.resize(sizeof(Elf64_Ehdr));
    for (const uint64_t word : {uint64_t{GetParam()}, claimed_size, uint64_t{1}}) {
      AppendInteger(bytes, word);
    }
    const ElfFile& elf = elf_.emplace(scratch_.Write("packed", bytes + stream_));
    return section_.emplace(elf,
                            ElfSection{.name = ".debug_info",
                                       .flags = SHF_COMPRESSED,
                                       .bytes = elf.file().bytes().substr(sizeof(Elf64_Ehdr))});
  }

  std::mt19937 random_{GetParam()};
  std::string plain_;
  std::string stream_ = std::string(1 << 20, '\0');

 private:
  ScratchDirectory scratch_;
  std::optional<ElfFile> elf_;
  std::optional<InflatedSection> section_;
};

TEST_P(LargeSection, KeepsAPartUntilItIsDiscarded) {
  constexpr size_t kPart = 700001;
  InflatedSection& section = Open(plain_.size());
  const auto is_right = [&](size_t at) {
    return section.bytes().substr(at, kPart) == std::string_view(plain_).substr(at, kPart);
  };
  for (size_t at = 0; at < plain_.size(); at += kPart) {
    section.InflateTo(at + kPart);
    EXPECT_TRUE(is_right(at)) << at;
    if (at != kPart) section.Discard(at, std::min(at + kPart, plain_.size()));
  }
  EXPECT_TRUE(is_right(kPart));
}

TEST_P(LargeSection, IsRefusedIfItsSizeIsWrongOrItIsCut) {
  for (const uint64_t size : {size_t{0}, plain_.size() - 1, plain_.size() + 1, size_t{1} << 60}) {
    EXPECT_TRUE(FailsWith("does not inflate", [&] { Open(size).InflateTo(); })) << size;
  }
  if (GetParam() == ELFCOMPRESS_ZLIB) {
    stream_.back() ^= 1;
    EXPECT_TRUE(
        FailsWith("does not inflate", [&] { Open(plain_.size()).InflateTo(plain_.size()); }));
  }
  stream_.pop_back();
  EXPECT_TRUE(FailsWith("does not inflate", [&] { Open(plain_.size()).InflateTo(); }));
}

INSTANTIATE_TEST_SUITE_P(Methods, LargeSection, testing::Values(1, 2));

}  // namespace
}  // namespace fdo
