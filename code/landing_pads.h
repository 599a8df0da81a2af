// Where exceptions resume. A landing pad is the code that the unwinder enters to run a handler or
// destructors. No branch leads to it: .eh_frame points each function to a table of call sites in
// .gcc_except_table, and that names the pads.

#ifndef FDO_CODE_LANDING_PADS_H_
#define FDO_CODE_LANDING_PADS_H_

#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

struct CallSite {
  AddressRange calls;
  ElfAddress landing_pad = 0;
};

class ExceptionTables {
 public:
  // Only indexes the tables. Fails if .eh_frame is damaged.
  explicit ExceptionTables(const ElfFile& elf);

  // Those with a landing pad, of the code that starts in `range`, in address order.
  std::vector<CallSite> CallSitesIn(AddressRange range) const;

 private:
  struct Table {
    ElfAddress code;
    ElfAddress address;
  };

  const ElfFile& elf_;
  std::vector<Table> tables_;          // By code.
  std::vector<ElfAddress> addresses_;  // Of the tables, sorted.
};

}  // namespace fdo

#endif  // FDO_CODE_LANDING_PADS_H_
