#include "tools/command_line.h"

#include <fnmatch.h>
#include <gflags/gflags.h>
#include <glog/logging.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <span>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "config.h"

DEFINE_uint32(jobs, 0,
              "Threads to use; 0 means one for each CPU. The output does not depend on it");
DEFINE_bool(timings, false, "Print the time that each phase took");

namespace fdo {
namespace {

constexpr uint32_t kMaxJobs = 256;

// Every tool of autofdo takes these, so its scripts may pass them to any.
constexpr std::string_view kAutofdoFlags =
    "cutoff_percent= debug_dump demangle_symbol_names disassemble_arm_branches "
    "dump_cutoff_percent= "
    "focus_binary_re= gcov_version= max_ggc_memory= sample_threshold_frac= "
    "strip_dup_backedge_stride_limit= suffix_elision_policy= use_base_only_in_fs_discriminator "
    "use_discriminator_encoding use_discriminator_multiply_factor use_fs_discriminator use_lbr";

bool IsAmong(const std::string& flag, std::string_view names) {
  return std::ranges::any_of(Split(names, ' '), [&](std::string_view pattern) {
    return fnmatch(std::string(pattern).c_str(), flag.c_str(), 0) == 0;
  });
}

// Those of `flags` that were given, but for a switch that was merely left off.
std::vector<std::string> GivenOf(const CommandLine& command, const FlagSet& flags) {
  std::vector<std::string> found;
  for (const auto& [name, value] : command.given) {
    const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name.c_str());
    // --use_lbr=false asks for more than its absence does.
    const bool is_left_off =
        name != "use_lbr" && flag.current_value == "false" && flag.default_value == "false";
    if (!is_left_off && IsAmong(name, flags.names) != flags.all_others) found.push_back(name);
  }
  return found;
}

// Splits lines as a shell does, and refuses what a shell would have replaced.
std::vector<std::string> WordsOf(const MappedFile& file) {
  std::vector<std::string> words;
  LineReader lines(file.bytes(), file.path());
  while (std::optional<std::string_view> line = lines.Next()) {
    if (line->ends_with(" \\")) line->remove_suffix(1);
    char quote = 0;
    bool in_word = false;
    for (const char c : *line) {
      if (c == '\0') lines.FailHere("is no text; save the flags as UTF-8");
      if (quote != '\'' && (c == '$' || c == '`' || c == '\\')) {
        lines.FailHere("a flag file expands no ", c, "; write the value out, in single quotes");
      }
      if (!in_word && c == '#') break;
      const bool began = in_word;
      in_word = quote != 0 || !IsSpaceOrTab(c);
      if (in_word && !began) words.emplace_back();
      if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
        quote = quote == 0 ? c : '\0';
      } else if (in_word) {
        words.back() += c;
      }
    }
    if (quote != 0) lines.FailHere("a quote is not closed; close it on the same line");
  }
  return words;
}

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
  const std::string flags = Join(tool.flags, " ");
  for (const std::string_view flag : Split(flags, ' ')) out += HelpFor(std::string(flag));
  return out;
}

[[noreturn]] void PrintAndExit(const std::string& text) {
  WriteOutput("-", text);
  std::exit(0);
}

class FlagParser {
 public:
  FlagParser(const Tool& tool, Diagnostics& diagnostics)
      : tool_(tool), result_{.diagnostics = &diagnostics} {}

  CommandLine Parse(const std::vector<std::string>& words) {
    ParseWords(words);
    for (const auto& [flag, value] : result_.given) {
      if (std::ranges::any_of(files_, [&](const auto& file) { return IsSameFile(value, file); })) {
        Fail(value, ": is a flag file, and --", flag, " names it too; name another file");
      }
    }
    result_.jobs =
        FLAGS_jobs == 0 ? AvailableCpus() : static_cast<int>(std::min(FLAGS_jobs, kMaxJobs));
    return result_;
  }

 private:
  using Words = std::span<const std::string>;

  static const std::string& Take(Words& words) { return std::exchange(words, words.subspan(1))[0]; }

  void ParseWords(Words words) {
    while (!words.empty()) {
      const std::string& word = Take(words);
      if (!flags_ended_ && word == "--") {
        flags_ended_ = true;
      } else if (!flags_ended_ && word.size() > 1 && word[0] == '-' && word[1] != ':') {
        ParseFlag(word, words);
      } else if (tool_.takes_arguments) {
        result_.arguments.push_back(word);
        flags_ended_ |= tool_.arguments_are_a_command;
      } else {
        FailUsage(StrCat("unexpected argument ", Quote(word)));
      }
    }
  }

  void ParseFlag(const std::string& word, Words& rest) {
    const size_t dashes = word.starts_with("--") ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string spelling = word.substr(0, equals);
    std::string name = spelling.substr(dashes);
    std::ranges::replace(name, '-', '_');
    if (IsAmong(name, "h help helpfull helpshort")) PrintAndExit(Help(tool_));
    if (name == "version") PrintAndExit(StrCat(tool_.name, " (fdo-tools) " PACKAGE_VERSION "\n"));

    std::optional<std::string> value;
    if (equals != std::string::npos) value = word.substr(equals + 1);
    gflags::CommandLineFlagInfo flag;
    if (!Find(name, flag)) {
      const bool negated = name.starts_with("no") && !value &&
                           Find(name.substr(name.starts_with("no_") ? 3 : 2), flag);
      if (!negated || flag.type != "bool") FailUsage(StrCat("unknown flag ", Quote(spelling)));
      value = "false";
    }
    if (!value && flag.type == "bool") value = "true";
    if (!value && rest.empty()) FailUsage(StrCat(spelling, " needs a value"));
    if (!value) value = Take(rest);

    if (flag.name == "flagfile") return ParseFile(*value);
    if (IsAmong(flag.name, "*fromenv undefok help* tab_completion_*")) {
      FailUsage(StrCat(spelling, " is not supported: give just this tool's flags, with values"));
    }
    // This leaves ignored flags, and glog's, which autofdo's scripts pass too.
    if (flag.filename.find("tools/") == std::string::npos &&
        BaseName(flag.filename) != tool_.name + ".cc") {
      return result_.diagnostics->Warn(spelling, " has no effect here; leave it out");
    }
    if (gflags::SetCommandLineOption(flag.name.c_str(), value->c_str()).empty()) {
      FailUsage(StrCat(spelling, " takes ", flag.type == "bool" ? "true or false" : "a number",
                       ", not ", Quote(*value)));
    }
    result_.given.emplace(flag.name, *value);
  }

  // gflags' own reader would pass over mistakes, and knows neither aliases nor repeated flags.
  void ParseFile(const std::string& path) {
    if (path.empty()) FailUsage("--flagfile needs a value");
    if (std::ranges::count(files_, path) > 0) FailUsage(StrCat(path, " is read twice"));
    files_.push_back(path);
    const MappedFile file(path);
    const std::string outer = std::exchange(where_, file.path() + ": ");
    ParseWords(WordsOf(file));
    where_ = outer;
  }

  // A flag that this tool ignores is found too, and is defined in no file.
  bool Find(const std::string& name, gflags::CommandLineFlagInfo& flag) const {
    const auto alias = tool_.aliases.find(name);
    const std::string ignored = StrCat(kAutofdoFlags, ' ', tool_.ignored);
    flag.type = IsAmong(name, ignored) ? "bool" : "string";
    return gflags::GetCommandLineFlagInfo(
               (alias == tool_.aliases.end() ? name : alias->second).c_str(), &flag) ||
           (!name.empty() && (IsAmong(name, ignored) || IsAmong(name + "=", ignored)));
  }

  [[noreturn]] void FailUsage(const std::string& cause) const {
    Fail(where_, cause, "; see ", tool_.name, " --help");
  }

  const Tool& tool_;
  CommandLine result_;
  bool flags_ended_ = false;
  std::vector<std::string> files_;
  std::string where_;  // Starts a message about the words of a file.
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

void CommandLine::Refuse(const FlagSet& flags, std::string_view when) const {
  for (const std::string& flag : GivenOf(*this, flags)) {
    if (IsAmong(flag, kAutofdoFlags) || IsAmong(flag + "=", kAutofdoFlags)) continue;
    Fail("--", flag, " has no effect ", when, "; leave it out");
  }
  WarnOf(flags, when);
}

void CommandLine::WarnOf(const FlagSet& flags, std::string_view when) const {
  for (const std::string& flag : GivenOf(*this, flags)) {
    diagnostics->Warn("--", flag, " has no effect ", when, "; leave it out");
  }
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
    Exit(body(FlagParser(tool, diagnostics).Parse({argv + 1, argv + argc}), diagnostics),
         diagnostics);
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
