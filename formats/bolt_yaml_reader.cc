#include <llvm/ADT/SmallString.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include <algorithm>
#include <unordered_map>

#include "base/line_reader.h"
#include "formats/bolt_yaml.h"

namespace fdo {
namespace {

namespace yaml = llvm::yaml;

// Of what we skip. The pseudo probes of a block lie three deep.
constexpr int kDeepestNesting = 16;

// One document. LLVM's parser gives each node once, in the order of the file.
class DocumentReader {
 public:
  DocumentReader(const llvm::SourceMgr& sources, const std::string& path,
                 const std::string& syntax_error)
      : sources_(sources), path_(path), syntax_error_(syntax_error) {}

  BlockProfile Read(yaml::Node* root) && {
    ForEachKey(root, {"header", "functions"}, [&](std::string_view key, yaml::Node* value) {
      if (key == "header") return ReadHeader(value);
      if (key != "functions") return Skip(value);
      ForEachItem(value, [&](yaml::Node* item) { ReadFunction(item); });
    });
    // A call may name a function that comes later, so until here it holds the number.
    for (auto& [version, function] : profile_.functions) {
      for (ProfiledBlock& block : function.blocks) {
        for (BlockCall& call : block.calls) call.callee = names_[call.callee];
      }
      function.Normalize();
    }
    return std::move(profile_);
  }

 private:
  void CheckSyntax() const {
    if (!syntax_error_.empty()) Fail(syntax_error_);
  }

  [[noreturn]] void FailAt(const yaml::Node* node, std::string_view problem) const {
    CheckSyntax();
    const llvm::SMLoc place = node == nullptr ? llvm::SMLoc() : node->getSourceRange().Start;
    const unsigned buffer = sources_.FindBufferContainingLoc(place);
    Fail(path_, buffer == 0 ? "" : StrCat(':', sources_.FindLineNumber(place, buffer)), ": ",
         problem, "; mend it, or create the profile again");
  }

  std::string Text(yaml::Node* node) const {
    if (llvm::isa_and_nonnull<yaml::NullNode>(node)) return "";
    auto* scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(node);
    if (scalar == nullptr) FailAt(node, "expected a single value");
    llvm::SmallString<64> storage;
    return scalar->getValue(storage).str();
  }

  template <class Number>
  void ReadNumber(yaml::Node* node, Number& number) const {
    const std::string text = Text(node);
    if (llvm::StringRef(text).getAsInteger(0, number)) {
      FailAt(node, StrCat("expected a number of at most ", 8 * sizeof number, " bits but found ",
                          Quote(text)));
    }
  }

  bool IsFirstOf(yaml::Node* node, std::string_view first, std::string_view second) const {
    const std::string text = Text(node);
    if (text != first && text != second) {
      FailAt(node, StrCat("expected ", first, " or ", second, " but found ", Quote(text)));
    }
    return text == first;
  }

  template <class Visitor>
  void ForEachKey(yaml::Node* node, std::initializer_list<std::string_view> required,
                  Visitor visit) {
    auto* mapping = llvm::dyn_cast_or_null<yaml::MappingNode>(node);
    if (mapping == nullptr) FailAt(node, "expected keys and values");
    uint32_t seen = 0;
    for (yaml::KeyValueNode& pair : *mapping) {
      const std::string key = Text(pair.getKey());
      seen |= 1U << (std::ranges::find(required, key) - required.begin());
      profile_.had_probes |= key == "probes";
      visit(key, pair.getValue());
    }
    CheckSyntax();
    const size_t missing = std::countr_one(seen);
    if (missing < required.size()) FailAt(node, StrCat(required.begin()[missing], " is missing"));
  }

  template <class Visitor>
  void ForEachItem(yaml::Node* node, Visitor visit) {
    if (llvm::isa_and_nonnull<yaml::NullNode>(node)) return;
    auto* sequence = llvm::dyn_cast_or_null<yaml::SequenceNode>(node);
    if (sequence == nullptr) FailAt(node, "expected a list");
    for (yaml::Node& item : *sequence) visit(&item);
    CheckSyntax();
  }

  // The parser's own way to skip recurses without a limit.
  void Skip(yaml::Node* node, int depth = 0) {
    if (depth > kDeepestNesting) FailAt(node, "is nested too deeply");
    if (llvm::isa_and_nonnull<yaml::MappingNode>(node)) {
      ForEachKey(node, {}, [&](std::string_view, yaml::Node* value) { Skip(value, depth + 1); });
    } else if (llvm::isa_and_nonnull<yaml::SequenceNode>(node)) {
      ForEachItem(node, [&](yaml::Node* item) { Skip(item, depth + 1); });
    }
  }

  void ReadHeader(yaml::Node* node) {
    BlockTraits& traits = profile_.traits = {.depth_first = true, .old_hashes = true};
    ForEachKey(
        node, {"profile-version", "profile-flags"}, [&](std::string_view key, yaml::Node* value) {
          if (key == "profile-version") {
            if (Text(value) != "1") FailAt(value, "only version 1 is known");
          } else if (key == "binary-name") {
            profile_.binary = Text(value);
          } else if (key == "binary-build-id") {
            profile_.build_id = Text(value);
          } else if (key == "profile-events") {
            profile_.event = Text(value);
          } else if (key == "profile-flags") {
            ForEachItem(value,
                        [&](yaml::Node* flag) { traits.plain_samples |= Text(flag) == "sample"; });
          } else if (key == "dfs-order") {
            traits.depth_first = IsFirstOf(value, "true", "false");
          } else if (key == "hash-func") {
            traits.old_hashes = IsFirstOf(value, "std-hash", "xxh3");
          } else {
            Skip(value);
          }
        });
  }

  void ReadFunction(yaml::Node* node) {
    HashedFunction version;
    ProfiledFunction function;
    uint32_t id = 0;
    ForEachKey(node, {"name", "fid", "hash", "exec", "nblocks"},
               [&](std::string_view key, yaml::Node* value) {
                 if (key == "fid") return ReadNumber(value, id);
                 if (key == "hash") return ReadNumber(value, version.hash);
                 if (key == "exec") return ReadNumber(value, function.entries);
                 if (key == "extern") return ReadNumber(value, function.external_entries);
                 if (key == "nblocks") return ReadNumber(value, version.block_count);
                 if (key == "blocks") {
                   return ForEachItem(value, [&](yaml::Node* item) {
                     ReadBlock(item, function.blocks.emplace_back());
                   });
                 }
                 if (key != "name") return Skip(value);
                 // BOLT appends how many names a function has, as in "f(*2)", and ignores that when
                 // it reads.
                 version.name = Text(value);
                 version.name.erase(std::min(version.name.find("(*"), version.name.size()));
               });
    if (version.name.empty()) FailAt(node, "a function has no name");
    if (!names_.emplace(StrCat(id), version.name).second)
      FailAt(node, StrCat("fid ", id, " is used twice"));
    ProfiledFunction& sum = profile_.functions[version];
    AddTo(sum.entries, function.entries);
    AddTo(sum.external_entries, function.external_entries);
    std::ranges::move(function.blocks, std::back_inserter(sum.blocks));
  }

  void ReadBlock(yaml::Node* node, ProfiledBlock& block) {
    ForEachKey(node, {"bid", "insns"}, [&](std::string_view key, yaml::Node* value) {
      if (key == "bid") return ReadNumber(value, block.index);
      if (key == "insns") return ReadNumber(value, block.instructions);
      if (key == "hash") return ReadNumber(value, block.hash);
      if (key == "exec") return ReadNumber(value, block.entries);
      if (key == "events") return ReadNumber(value, block.samples);
      if (key == "calls") {
        return ForEachItem(value,
                           [&](yaml::Node* item) { ReadCall(item, block.calls.emplace_back()); });
      }
      if (key != "succ") return Skip(value);
      ForEachItem(value,
                  [&](yaml::Node* item) { ReadJump(item, block.successors.emplace_back()); });
    });
  }

  void ReadCall(yaml::Node* node, BlockCall& call) {
    uint32_t id = 0;
    ForEachKey(node, {"off", "fid", "cnt"}, [&](std::string_view key, yaml::Node* value) {
      if (key == "off") return ReadNumber(value, call.offset);
      if (key == "fid") return ReadNumber(value, id);
      if (key == "disc") return ReadNumber(value, call.entry);
      if (key == "cnt") return ReadNumber(value, call.count);
      key == "mis" ? ReadNumber(value, call.mispredicted) : Skip(value);
    });
    call.callee = StrCat(id);
  }

  void ReadJump(yaml::Node* node, BlockJump& jump) {
    ForEachKey(node, {"bid", "cnt"}, [&](std::string_view key, yaml::Node* value) {
      if (key == "bid") return ReadNumber(value, jump.to);
      if (key == "cnt") return ReadNumber(value, jump.count);
      key == "mis" ? ReadNumber(value, jump.mispredicted) : Skip(value);
    });
  }

  const llvm::SourceMgr& sources_;
  const std::string& path_;
  const std::string& syntax_error_;
  BlockProfile profile_;
  std::unordered_map<std::string, std::string> names_;  // By number.
};

void CheckClosed(std::string_view text, const std::string& path) {
  LineReader lines(text, path);
  bool is_open = true;
  bool has_content = false;
  while (const std::optional<std::string_view> line = lines.Next()) {
    if (*line == "---" && is_open && has_content) break;
    is_open = *line != "...";
    has_content = is_open;
  }
  if (!is_open) return;
  lines.FailHere(
      "the profile does not end with a line of three dots, so it may be cut off; copy it "
      "again, or add that line if it is whole");
}

}  // namespace

bool LooksLikeBoltYaml(std::string_view bytes) {
  LineReader lines(bytes, "");
  std::optional<std::string_view> line = lines.Next();
  if (line == "---") line = lines.Next();
  return line && line->starts_with("header:") && (line->size() == 7 || (*line)[7] == ' ');
}

BlockProfile ParseBoltYaml(std::string_view text, const std::string& path) {
  CheckClosed(text, path);
  // The parser may look at the byte behind its input.
  const std::string terminated(text);
  std::string syntax_error;
  llvm::SourceMgr sources;
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic& problem, void* context) {
        std::string& error = *static_cast<std::string*>(context);
        if (!error.empty()) return;
        error = StrCat(problem.getFilename().str(), ':', problem.getLineNo(),
                       ": is not valid YAML (", Printable(problem.getMessage().str()),
                       "); mend it, or create the profile again");
      },
      &syntax_error);
  yaml::Stream stream(llvm::MemoryBufferRef(terminated, path), sources);
  std::optional<BlockProfile> sum;
  for (yaml::Document& document : stream) {
    BlockProfile profile = DocumentReader(sources, path, syntax_error).Read(document.getRoot());
    if (!sum) {
      sum = std::move(profile);
    } else if (sum->traits == profile.traits) {
      AddProfile(*sum, std::move(profile));
    } else {
      Fail(path, ": joins profiles of two kinds; keep them in separate files");
    }
  }
  if (!syntax_error.empty()) Fail(syntax_error);
  if (!sum) Fail(path, ": holds no profile; create it again");
  return std::move(*sum);
}

}  // namespace fdo
