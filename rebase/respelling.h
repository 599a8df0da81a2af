// Renaming one class or namespace changes the mangled name of every function that mentions it.
// This learns such a change from one function, and applies it to the others.

#ifndef FDO_REBASE_RESPELLING_H_
#define FDO_REBASE_RESPELLING_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fdo {

class Respelling {
 public:
  // Returns whether the two names differ in one identifier, and that was not known.
  bool Learn(std::string_view before, std::string_view after);

  std::string Apply(std::string_view name) const;

 private:
  std::vector<std::pair<std::string, std::string>> rules_;
};

// A function's own name, without its scope, its parameters or Rust's hash.
std::string BareNameOf(const std::string& name);

}  // namespace fdo

#endif  // FDO_REBASE_RESPELLING_H_
