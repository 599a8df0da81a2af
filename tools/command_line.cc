#include "tools/command_line.h"

#include <gflags/gflags.h>
#include <glog/logging.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "base/error.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "config.h"

DEFINE_uint32(jobs, 0,
              "Threads to use; 0 means one for each CPU. The output does not depend on it");
DEFINE_bool(timings, false, "Print the time that each phase took");

namespace fdo {
namespace {

constexpr uint32_t kMaxJobs = 256;

// Every tool of autofdo takes these, so its scripts may pass them to any. True for a switch.
const std::map<std::string, bool> kAutofdoFlags = {{"cutoff_percent", false},
                                                   {"debug_dump", true},
                                                   {"demangle_symbol_names", true},
                                                   {"disassemble_arm_branches", true},
                                                   {"dump_cutoff_percent", false},
                                                   {"focus_binary_re", false},
                                                   {"gcov_version", false},
                                                   {"max_ggc_memory", false},
                                                   {"sample_threshold_frac", false},
                                                   {"strip_dup_backedge_stride_limit", false},
                                                   {"suffix_elision_policy", false},
                                                   {"use_base_only_in_fs_discriminator", true},
                                                   {"use_discriminator_encoding", true},
                                                   {"use_discriminator_multiply_factor", true},
                                                   {"use_fs_discriminator", true},
                                                   {"use_lbr", true}};

std::string HelpFor(const std::string& name) {
  constexpr size_t kColumn = 28;
  constexpr size_t kWidth = 100;
  const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name.c_str());
  const char* placeholder = flag.type == "bool" ? "" : flag.type == "string" ? "=VALUE" : "=N";
  std::string text = flag.description;
  if (!flag.default_value.empty() && flag.default_value != "false" && flag.default_value != "0") {
    const bool inexact = flag.type == "double";
    std::string value = flag.default_value;
    if (inexact) value = Fixed(std::stod(value), 9);
    if (inexact) value.erase(value.find_last_not_of('0') + 1);
    if (inexact && value.ends_with('.')) value.pop_back();
    StrAppend(text, " [", value, ']');
  }
  std::string out;
  std::string line = StrCat("  --", name, placeholder, ' ');
  if (line.size() > kColumn) {
    line.back() = '\n';
    out.swap(line);
  }
  line.resize(kColumn, ' ');
  std::string_view rest = text;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    if (line.size() + 1 + word.size() > kWidth) {
      StrAppend(out, std::exchange(line, std::string(kColumn, ' ')), '\n');
    }
    StrAppend(line, ' ', word);
  }
  return StrCat(out, line, '\n');
}

std::string Help(const Tool& tool) {
  std::string out = "Example:\n";
  for (const std::string_view line : Split(tool.example, '\n')) StrAppend(out, "  ", line, '\n');
  StrAppend(out, '\n', tool.about, "\n\nFlags:\n");
  for (const std::string& flag : tool.flags) out += HelpFor(flag);
  return out;
}

[[noreturn]] void PrintAndExit(const std::string& text) {
  WriteOutput("-", text);
  std::exit(0);
}

class FlagParser {
 public:
  FlagParser(const Tool& tool, int argc, char** argv, Diagnostics& diagnostics)
      : tool_(tool), words_(argv + 1, argv + argc), diagnostics_(diagnostics) {}

  CommandLine Parse() {
    bool flags_ended = false;
    while (next_ < words_.size()) {
      const std::string& word = words_[next_++];
      if (!flags_ended && word == "--") {
        flags_ended = true;
      } else if (!flags_ended && word.size() > 1 && word[0] == '-' && word[1] != ':') {
        ParseFlag(word);
      } else if (tool_.takes_arguments) {
        result_.arguments.push_back(word);
        flags_ended |= tool_.arguments_are_a_command;
      } else {
        FailUsage(StrCat("unexpected argument ", Quote(word)));
      }
    }
    result_.jobs =
        FLAGS_jobs == 0 ? AvailableCpus() : static_cast<int>(std::min(FLAGS_jobs, kMaxJobs));
    return result_;
  }

 private:
  void ParseFlag(const std::string& word) {
    const size_t dashes = word.starts_with("--") ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string spelling = word.substr(0, equals);
    std::string name = spelling.substr(dashes);
    std::ranges::replace(name, '-', '_');
    if (name == "h" || name == "help" || name == "helpfull" || name == "helpshort") {
      PrintAndExit(Help(tool_));
    }
    if (name == "version") PrintAndExit(StrCat(tool_.name, " (fdo-tools) " PACKAGE_VERSION "\n"));

    std::optional<std::string> value;
    if (equals != std::string::npos) value = word.substr(equals + 1);
    gflags::CommandLineFlagInfo flag;
    const std::string base = name.substr(name.starts_with("no") ? 2 : 0);
    if (!Find(base, flag) && kAutofdoFlags.contains(base)) {
      if (!value && !kAutofdoFlags.at(base) && next_ < words_.size()) ++next_;
      return diagnostics_.Warn(spelling, " has no effect here; leave it out");
    }
    if (!Find(name, flag)) {
      const bool negated = name.starts_with("no") && !value &&
                           Find(name.substr(name.starts_with("no_") ? 3 : 2), flag);
      if (!negated || flag.type != "bool") FailUsage(StrCat("unknown flag ", Quote(spelling)));
      value = "false";
    }
    if (!value && flag.type == "bool") value = "true";
    if (!value && next_ == words_.size()) FailUsage(StrCat(spelling, " needs a value"));
    if (!value) value = words_[next_++];
    if (gflags::SetCommandLineOption(flag.name.c_str(), value->c_str()).empty()) {
      FailUsage(StrCat(spelling, " takes ", flag.type == "bool" ? "true or false" : "a number",
                       ", not ", Quote(*value)));
    }
    result_.given.emplace(flag.name, *value);
  }

  bool Find(const std::string& name, gflags::CommandLineFlagInfo& flag) const {
    const auto alias = tool_.aliases.find(name);
    return gflags::GetCommandLineFlagInfo(
        (alias == tool_.aliases.end() ? name : alias->second).c_str(), &flag);
  }

  [[noreturn]] void FailUsage(const std::string& cause) const {
    Fail(cause, "; see ", tool_.name, " --help");
  }

  const Tool& tool_;
  std::vector<std::string> words_;
  Diagnostics& diagnostics_;
  size_t next_ = 0;
  CommandLine result_;
};

// Handlers, unlike SIG_IGN, do not pass to a program that the tool starts.
void TurnSignalsIntoErrors() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  struct sigaction earlier{};
  sigaction(SIGBUS, nullptr, &earlier);
  if (earlier.sa_handler == SIG_IGN) return;
  std::signal(SIGBUS, [](int) {
    constexpr std::string_view kMessage =
        "error: an input shrank or its disk failed while it was being read; let its writer "
        "finish, then run again\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(1);
  });
}

// Workers allocate and free blocks of megabytes. By default each goes back to the kernel, and the
// next one is faulted in page by page.
void KeepFreedMemory() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
#endif
}

[[noreturn]] void Exit(int status, Diagnostics& diagnostics) {
  diagnostics.Flush();
  if (FLAGS_timings) diagnostics.PrintTimings();
  std::exit(status);
}

}  // namespace

void ExitWithSuccess(Diagnostics& diagnostics) { Exit(0, diagnostics); }

bool CommandLine::Has(const std::string& flag) const {
  // --flagfile sets flags behind the parser's back.
  return given.contains(flag) || !gflags::GetCommandLineFlagInfoOrDie(flag.c_str()).is_default;
}

std::vector<std::string> CommandLine::Values(const std::string& flag) const {
  std::vector<std::string> values;
  for (auto [it, end] = given.equal_range(flag); it != end; ++it) values.push_back(it->second);
  const std::string current = gflags::GetCommandLineFlagInfoOrDie(flag.c_str()).current_value;
  if (values.empty() && !current.empty()) values.push_back(current);
  return values;
}

void RunTool(const Tool& tool, int argc, char** argv,
             const std::function<int(const CommandLine&, Diagnostics&)>& body) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  TurnSignalsIntoErrors();
  KeepFreedMemory();
  for (const auto& [flag, value] : tool.defaults) {
    gflags::SetCommandLineOptionWithMode(flag.c_str(), value.c_str(), gflags::SET_FLAGS_DEFAULT);
  }
  Diagnostics diagnostics(tool.name);
  std::string message;
  try {
    Exit(body(FlagParser(tool, argc, argv, diagnostics).Parse(), diagnostics), diagnostics);
  } catch (const std::bad_alloc&) {
    message = "out of memory; try a lower --jobs or a larger machine";
  } catch (const std::exception& error) {
    message = error.what();
  }
  diagnostics.ClearProgress();
  std::fprintf(stderr, "%s: error: %s\n", tool.name.c_str(), PrintableLines(message).c_str());
  std::exit(1);
}

}  // namespace fdo
