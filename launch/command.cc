#include "launch/command.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/text.h"
#include "launch/process.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;
using ArgumentKind = CompilerCommand::Argument::Kind;

// Each list has a space before and after every word.
constexpr std::string_view kWrappers = " ccache sccache distcc icecc ";
constexpr std::string_view kTakeAValue =
    " -A -B -D -F -G -I -J -L -MF -MJ -MQ -MT -T -U -Xassembler -Xclang -Xlinker -Xpreprocessor "
    "-arch -aux-info -cxx-isystem -dumpbase -dumpbase-ext -dumpdir -e -gcc-toolchain -idirafter "
    "-iframework -imacros -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem "
    "-isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -l -mllvm -o -resource-dir -rpath "
    "-specs -target -u -wrapper -x -z --config --include --param --serialize-diagnostics "
    "--sysroot ";
// With these the command gives no machine code, or we would have to know long spellings of options.
constexpr std::string_view kLeftAlone =
    " -### -E -M -MM -emit-ast -emit-llvm -fmodule-only -fsyntax-only --analyze --assemble "
    "--compile --help --language --output --preprocess "
    "--precompile --version ";
constexpr std::string_view kOwnProfile =
    " --coverage -coverage -fauto-profile -fbranch-probabilities -fcs-profile-generate "
    "-fprofile-arcs -fprofile-generate -fprofile-instr-generate -fprofile-instr-use "
    "-fprofile-sample-use -fprofile-use -ftest-coverage ";
constexpr std::string_view kSources =
    " .c .i .C .c++ .cc .cp .cpp .CPP .cxx .ii .f .F .for .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 "
    "c c++ cpp-output c++-cpp-output f77 f77-cpp-input f95 f95-cpp-input ";
constexpr std::string_view kHeaders =
    " .h .H .h++ .hh .hp .hpp .HPP .hxx .tcc c-header c++-header ";

bool IsListed(std::string_view list, std::string_view word) {
  return list.find(StrCat(' ', word, ' ')) != std::string_view::npos;
}

// One that cannot be read stays, and the compiler says why.
Words WithResponseFiles(std::span<const std::string> words) {
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) expanded.push_back(word.c_str());
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
  llvm::consumeError(context.expandResponseFiles(expanded));
  return {expanded.begin(), expanded.end()};
}

ArgumentKind KindOfInput(const std::string& path, const std::string& language) {
  const std::string type = language == "none" ? fs::path(path).extension().native() : language;
  // A pipe can be read only once.
  if (!fs::is_regular_file(path) || path.starts_with("/dev/")) return ArgumentKind::kOtherInput;
  if (IsListed(kSources, type)) return ArgumentKind::kSource;
  return IsListed(kHeaders, type) ? ArgumentKind::kHeader : ArgumentKind::kOtherInput;
}

std::string WithoutSuffix(const std::string& path) { return fs::path(path).replace_extension(); }

}  // namespace

CompilerCommand::CompilerCommand(const Words& words) {
  const size_t at = words.size() > 1 && IsListed(kWrappers, BaseName(words[0])) ? 1 : 0;
  compiler = words[at];
  const Words rest = WithResponseFiles(std::span(words).subspan(at + 1));
  std::string language = "none";
  for (size_t i = 0; i < rest.size(); ++i) {
    const std::string& word = rest[i];
    if (!word.starts_with('-') || word == "-") {
      arguments.push_back({KindOfInput(word, language), {word}, language});
      continue;
    }
    Words option = {word};
    if (IsListed(kTakeAValue, word) && i + 1 < rest.size()) option.push_back(rest[++i]);
    const std::string value = option.size() > 1 ? option[1] : word.substr(2);
    const std::string name = word.substr(0, word.find('='));
    if (IsListed(kLeftAlone, name) || IsListed(kOwnProfile, name)) goal = Goal::kOther;
    if (word == "-c" || word == "-S") {
      goal = std::min(goal, word == "-c" ? Goal::kObject : Goal::kAssembly);
    } else if (word.starts_with("-o")) {
      output = value;
    } else if (word.starts_with("-x")) {
      language = value;
    } else {
      arguments.push_back({ArgumentKind::kOption, std::move(option)});
    }
  }
  const size_t inputs = arguments.size() - CountOf(ArgumentKind::kOption);
  const bool is_refused = goal != Goal::kLink && inputs > 1 && !output.empty();
  if (is_refused || output == "-" || output.starts_with("/dev/")) goal = Goal::kOther;
}

const std::string* CompilerCommand::Last(std::string_view prefix) const {
  const auto found = std::find_if(arguments.rbegin(), arguments.rend(), [&](const Argument& one) {
    return one.kind == ArgumentKind::kOption && one.words[0].starts_with(prefix);
  });
  return found == arguments.rend() ? nullptr : &found->words.back();
}

bool CompilerCommand::Has(std::string_view option) const {
  return std::ranges::any_of(arguments,
                             [&](const Argument& one) { return one.words[0] == option; });
}

size_t CompilerCommand::CountOf(Argument::Kind kind) const {
  return std::ranges::count(arguments, kind, &Argument::kind);
}

bool CompilerCommand::optimizes() const { return Last("-O") != nullptr && *Last("-O") != "-O0"; }

bool CompilerCommand::has_lto() const {
  bool has = false;
  for (const Argument& argument : arguments) {
    const std::string& word = argument.words[0];
    has = word == "-flto" || word.starts_with("-flto=") || (has && word != "-fno-lto");
  }
  return has;
}

bool CompilerCommand::has_debug_info() const {
  bool has = false;
  for (const Argument& argument : arguments) {
    const std::string& word = argument.words[0];
    has = IsListed(" -g -g2 -g3 -ggdb -ggdb2 -ggdb3 ", word) || word.starts_with("-gdwarf") ||
          (has && !IsListed(" -g0 -g1 -ggdb0 -ggdb1 -gline-tables-only ", word));
  }
  return has;
}

std::string CompilerCommand::InDebugInfo(std::string_view path) const {
  const auto mapped = [&](std::string_view original) {
    std::string result(original);
    for (const Argument& argument : arguments) {
      const std::vector<std::string_view> parts = Split(argument.words[0], '=');
      const bool is_map = parts[0] == "-ffile-prefix-map" || parts[0] == "-fdebug-prefix-map";
      if (is_map && parts.size() == 3 && original.starts_with(parts[1])) {
        result = StrCat(parts[2], original.substr(parts[1].size()));
      }
    }
    return fs::path(result);
  };
  return (path.starts_with('/') ? mapped(path) : mapped(WorkingDirectory()) / path)
      .lexically_normal();
}

Compilation::Compilation(const CompilerCommand& whole, Words driver,
                         const CompilerCommand::Argument& input, const std::string& object)
    : command(whole), start(std::move(driver)), source(input.words[0]), output(whole.output) {
  for (const CompilerCommand::Argument& argument : command.arguments) {
    // Even "-x none" would stop g++ from taking a .c file for C++.
    if (&argument == &input && input.language != "none")
      start = start + Words{"-x", input.language};
    if (argument.kind == ArgumentKind::kOption || &argument == &input) {
      start.insert(start.end(), argument.words.begin(), argument.words.end());
    }
  }
  const std::string stem = fs::path(source).stem();
  const std::string target = output.empty() ? stem + ".o" : output;
  const bool links = command.goal == CompilerCommand::Goal::kLink;
  if (links) {
    // As the driver would, or else split debug info would go with the object.
    const std::string prefix = StrCat(output.empty() ? "a" : output, '-');
    start = start + Words{"-dumpdir", prefix};
    side_stem = prefix + stem;
    output = object;
  } else {
    if (output.empty() && command.goal == CompilerCommand::Goal::kAssembly) output = stem + ".s";
    if (output.empty()) output = target;
    side_stem = WithoutSuffix(output);
  }
  if (command.Has("-MD") || command.Has("-MMD")) {
    const std::string* named = command.Last("-MF");
    dependencies = named == nullptr            ? WithoutSuffix(target) + ".d"
                   : named->starts_with("-MF") ? named->substr(3)
                                               : *named;
    // The driver would take both from our own -o.
    start = start + Words{"-MF", dependencies};
    if (!command.Last("-MT") && !command.Last("-MQ")) start = start + Words{"-MQ", target};
  }
  for (const char* option : {"-Wp,-MD,", "-Wp,-MMD,"}) {
    if (const std::string* given = command.Last(option)) dependencies = Split(*given, ',')[2];
  }
}

Words Compilation::With(const Words& more) const {
  const bool is_assembly = command.goal == CompilerCommand::Goal::kAssembly;
  return start + more + Words{is_assembly ? "-S" : "-c", "-o", output};
}

Words Compilation::Apart(const std::string& scratch, const Words& more) const {
  Words words = start;
  std::erase_if(words, [](const std::string& word) {
    return word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,") ||
           word.starts_with("-save-temps");
  });
  if (command.Has("-MD") || command.Has("-MMD")) words = words + Words{"-MF", scratch + ".d"};
  return words + Words{"-S", "-o", scratch + ".s"} + more;
}

}  // namespace fdo
