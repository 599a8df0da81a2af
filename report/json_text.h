// What the writers of JSON share.

#ifndef FDO_REPORT_JSON_TEXT_H_
#define FDO_REPORT_JSON_TEXT_H_

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace fdo {

// JSON is UTF-8, and names, paths and source text need not be.
inline llvm::json::Value JsonText(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

// Calls `write(json)`, which writes one value.
template <class Write>
std::string WriteJson(unsigned indent, const Write& write) {
  std::string out;
  llvm::raw_string_ostream stream(out);
  llvm::json::OStream json(stream, indent);
  write(json);
  stream << '\n';
  return out;
}

}  // namespace fdo

#endif  // FDO_REPORT_JSON_TEXT_H_
