// Decoders of the two kinds of stream that an ELF section may be compressed into.

#ifndef FDO_SYMBOLIZE_INFLATER_H_
#define FDO_SYMBOLIZE_INFLATER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace fdo {

class Inflater {
 public:
  struct Progress {
    size_t read = 0;
    size_t written = 0;
    bool ended = false;  // A stream is whole, and its checksum is right. zstd may have another.
    bool failed = false;
  };

  static std::unique_ptr<Inflater> ForZlib();
  static std::unique_ptr<Inflater> ForZstd();

  virtual ~Inflater() = default;

  // Goes on until either is used up. Both are below 4 GiB. Earlier output is never read again.
  virtual Progress Run(std::string_view in, std::span<char> out) = 0;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_INFLATER_H_
