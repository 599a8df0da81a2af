// What the writers of JSON share.

#ifndef FDO_REPORT_JSON_TEXT_H_
#define FDO_REPORT_JSON_TEXT_H_

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

#include "report/names.h"

namespace fdo {

// JSON is UTF-8, and names, paths and source text need not be.
inline llvm::json::Value JsonText(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

inline void WriteName(llvm::json::OStream& json, std::string_view name) {
  json.attribute("name", JsonText(name));
  json.attribute("demangled", JsonText(Demangle(name)));
}

// An array with an object for each of the `items`.
void WriteObjects(llvm::json::OStream& json, const char* key, const auto& items,
                  const auto& write_attributes) {
  json.attributeArray(key, [&] {
    for (const auto& item : items) json.object([&] { write_attributes(item); });
  });
}

// A document of one object.
std::string WriteJson(unsigned indent, const auto& write_attributes) {
  std::string out;
  llvm::raw_string_ostream stream(out);
  llvm::json::OStream json(stream, indent);
  json.object([&] { write_attributes(json); });
  stream << '\n';
  return out;
}

}  // namespace fdo

#endif  // FDO_REPORT_JSON_TEXT_H_
