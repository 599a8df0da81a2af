// The stubs of the procedure linkage table, which have no symbols of their own.

#ifndef FDO_BOLT_PLT_H_
#define FDO_BOLT_PLT_H_

#include <string>
#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

struct PltStub {
  ElfAddress address = 0;
  uint32_t section = 0;
  std::string name;         // "memcpy@PLT", or "__BOLT_PSEUDO_.plt" for a table's own header.
  ElfAddress resolver = 0;  // Of an indirect function; the stub is named after it instead.
};

// Of several at one address, the first is the one to use.
std::vector<PltStub> FindPltStubs(const ElfFile& elf);

}  // namespace fdo

#endif  // FDO_BOLT_PLT_H_
