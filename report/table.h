#ifndef FDO_REPORT_TABLE_H_
#define FDO_REPORT_TABLE_H_

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"

namespace fdo {

// Aligns every column but the last to the right. All rows have as many cells.
inline std::string FormatTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      out.append(widths[i] + 2 - row[i].size(), ' ') += row[i];
    }
    StrAppend(out, "  ", Printable(row.back()), '\n');
  }
  return out;
}

// The first `top` items, or all if that is 0.
template <class Item>
std::span<const Item> Top(const std::vector<Item>& items, size_t top) {
  return {items.data(), top == 0 ? items.size() : std::min(top, items.size())};
}

}  // namespace fdo

#endif  // FDO_REPORT_TABLE_H_
