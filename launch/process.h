// Running the compiler, and the files that last only as long as that.

#ifndef FDO_LAUNCH_PROCESS_H_
#define FDO_LAUNCH_PROCESS_H_

#include <string>
#include <vector>

namespace fdo {

// Thrown when a signal has asked this process to end, so that the stack cleans up first.
struct Signalled {
  int signal = 0;
};

struct Finished {
  int status = 0;        // As a shell gives it.
  std::string messages;  // Standard error.
};

// A directory in $TMPDIR that goes with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

// Keeps the program's messages, for the caller to show or drop.
Finished RunQuietly(const std::vector<std::string>& words);

// Shows the messages, and returns the status.
int Show(const Finished& finished);

[[noreturn]] void BecomeProgram(const std::vector<std::string>& words);

// The file that running `program` would run, behind any links.
std::string ResolveProgram(const std::string& program);

// As the compilers have it, which is with the symbolic links of $PWD.
std::string WorkingDirectory();

}  // namespace fdo

#endif  // FDO_LAUNCH_PROCESS_H_
