// Holds a profile of source lines against a build.

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "gcc/dialect.h"
#include "model/rename.h"
#include "model/summary.h"
#include "model/walk.h"
#include "rebase/build_match.h"
#include "rebase/copy_flow.h"
#include "rebase/correspondence.h"
#include "rebase/line_shift.h"
#include "rebase/outline_file.h"
#include "rebase/outliner.h"

namespace fdo {
namespace {

constexpr std::string_view kUnreadable = "was built by a compiler that cannot read this profile";
constexpr std::string_view kMovedLines = "has lines that moved";
constexpr uint32_t kNoLine = UINT32_MAX;

// Code with no line, or from another file, has an offset that changes whenever the function moves
// as a whole. It is far from the function's lines, and says nothing about them.
bool IsOutside(const OutlinedFunction& built, uint32_t offset) {
  constexpr uint32_t kFar = 1000;
  if (((built.line + offset) & 0xffff) == 0 || offset >= 0x8000) return true;
  const auto after =
      std::ranges::lower_bound(built.places, Location{offset + 1}, {}, &Place::location);
  return offset - (after == built.places.begin() ? 0 : after[-1].location.offset) > kFar;
}

// Judges from the profile and the new build alone. Builds differ in what they inline, so all copies
// of a source function are taken together.
class LineEstimate {
 public:
  LineEstimate(const SourceProfile& profile, const OutlinedBuild& build, const OutlineIndex& index)
      : build_(build), index_(index) {
    for (const auto& [context, function] : profile.functions) Learn(context.function, function, {});
    for (auto& [id, function] : functions_) FindShift(id, function);
  }

  std::string_view FaultAt(std::span<const FunctionId> ids, uint32_t offset,
                           bool needs_code) const {
    if (IsOutside(index_[ids[0]], offset)) return "";
    const Function& function = functions_.at(ids[0]);
    if (offset >= function.first_moved_call) return "has calls that moved to other lines";
    if (offset >= function.first_shifted_line) return kMovedLines;
    const auto has_code = [&](FunctionId id) { return !index_[id].PlacesOn(offset).empty(); };
    return !needs_code || std::ranges::any_of(ids, has_code) ? ""
                                                             : "has counts on lines with no code";
  }

 private:
  struct Function {
    std::map<uint32_t, Count> counts;
    bool has_discriminators = false;
    bool shares_profile = false;
    std::map<Name, std::set<uint32_t>> calls;  // The build's, by callee.
    uint32_t first_moved_call = kNoLine;
    uint32_t first_shifted_line = kNoLine;
  };

  void Learn(Name name, const FunctionProfile& instance, std::span<const Place> site) {
    const std::vector<FunctionId> ids = index_.Resolve(name, instance, site);
    if (ids.empty()) return;
    const OutlinedFunction& built = index_[ids[0]];
    const auto [entry, is_new] = functions_.try_emplace(ids[0]);
    Function& function = entry->second;
    function.shares_profile |= ids.size() > 1;
    for (const Place& place : is_new ? built.places : std::span<const Place>()) {
      for (const OutlinedCall& call : place.calls) {
        // A call that the compiler merged from several lines may stand for any of them.
        const bool has_line = ((built.line + place.location.offset) & 0xffff) != 0;
        function.calls[call.callee].insert(has_line ? place.location.offset : kNoLine);
      }
    }
    std::map<uint32_t, Count> lines;
    for (const auto& [location, counts] : instance.body) {
      lines[location.offset] = std::max(lines[location.offset], counts.count);
      function.has_discriminators |= location.discriminator != 0;
      for (const auto& [target, calls] : counts.call_targets) {
        if (calls > 0) CheckCall(built, location.offset, target, function);
      }
    }
    for (const auto& [line, count] : lines) AddTo(function.counts[line], count);
    for (const auto& [call, callee] : instance.inlinees) {
      if (callee.total > 0) CheckCall(built, call.location.offset, call.callee, function);
      Learn(call.callee, callee, built.PlacesOn(call.location.offset));
    }
  }

  // A call that is now made from other lines only gives a shift away.
  void CheckCall(const OutlinedFunction& built, uint32_t line, Name callee, Function& function) {
    const auto sites = function.calls.find(StemOf(callee));
    if (sites == function.calls.end() || function.shares_profile || IsOutside(built, line)) return;
    if (sites->second.contains(line) || sites->second.contains(kNoLine)) return;
    if (std::ranges::any_of(built.PlacesOn(line), &Place::calls_indirectly)) return;
    function.first_moved_call = std::min(function.first_moved_call, line);
  }

  void FindShift(FunctionId id, Function& function) {
    const OutlinedFunction& built = index_[id];
    LineEvidence evidence;
    bool ran = false;
    for (const auto& [line, count] : function.counts) {
      if (!IsOutside(built, line)) evidence.profiled.emplace(line, count);
      ran |= count > 0;
    }
    if (!ran || function.shares_profile) return;
    const bool may_lack_loops =
        build_.outline.keying == Keying::kGccLines && !function.has_discriminators;
    for (const Place& place : built.places) {
      const auto [line, discriminator] = place.location;
      if (IsOutside(built, line)) continue;
      evidence.built.insert(line);
      // A profile for GCC 12 leaves out the lines of loops, and LLVM's those of inlined calls.
      if ((may_lack_loops && discriminator != 0) || !place.calls.empty()) {
        evidence.optional.insert(line);
      }
    }
    const std::vector<CodeCopy>& copies = build_.copies[id];
    const CodeCopy& copy = *std::ranges::min_element(copies, {}, &CodeCopy::scope);
    // Following the flow of every small inlined function would take most of the time.
    constexpr size_t kLinesWorthFlow = 4;
    if (evidence.built.size() >= kLinesWorthFlow && !copy.code->instructions.empty()) {
      const auto graph = graphs_.try_emplace(copy.code, *copy.code, std::span<const BranchCount>());
      evidence.guards = CopyFlow(copy, graph.first->second).GuardedLines();
    }
    function.first_shifted_line = FirstShiftedLine(std::move(evidence)).value_or(kNoLine);
  }

  const OutlinedBuild& build_;
  const OutlineIndex& index_;
  std::map<FunctionId, Function> functions_;
  std::unordered_map<const SampledFunction*, FlowGraph> graphs_;
};

class LineMatcher {
 public:
  LineMatcher(const ProfileFile& file, const SourceProfile& profile, const OutlinedBuild& build,
              const Outline* outline, int jobs, Losses& losses, BuildMatch& match)
      : file_(file), build_(build), index_(build.outline), losses_(losses), match_(match) {
    if (outline != nullptr) {
      builds_.emplace(*outline, build.outline, jobs);
    } else {
      estimate_.emplace(profile, build, index_);
    }
  }

  void Match(const SourceProfile& profile) {
    ForEachInstance(profile, [&](Name name, const FunctionProfile& function) {
      const std::vector<FunctionId> ids = index_.Resolve(name, function);
      const auto is_elsewhere = [&](FunctionId id) {
        return index_[id].line != index_[ids[0]].line;
      };
      if (std::ranges::any_of(ids, is_elsewhere)) {
        const auto [entry, is_new] = match_.namesakes.try_emplace(AsInFile(name));
        for (size_t i = 0; is_new && i < ids.size(); ++i) entry->second.push_back(SourceOf(ids[i]));
      } else if (!ids.empty()) {
        match_.sources.try_emplace(AsInFile(name), SourceOf(ids[0]));
      }
    });
    for (const auto& [context, function] : profile.functions) {
      if (IsReadable(context.function, function)) {
        Match(context.function, function, {});
      } else {
        LoseAll(context.function, function, kUnreadable);
      }
    }
  }

 private:
  SourcePosition SourceOf(FunctionId id) const {
    const CodeCopy& copy = build_.copies[id][0];
    const Declaration& declaration = *copy.placed->scopes[copy.scope].declaration;
    return {declaration.file, declaration.line};
  }

  std::string AsInFile(Name name) const {
    return file_.view.profile.traits.md5_names ? Md5Name(name) : name.str();
  }

  bool is_gcov() const { return build_.outline.keying == Keying::kGccLines; }

  bool IsReadable(Name name, const FunctionProfile& function) {
    const std::vector<FunctionId> ids = index_.Resolve(name, function);
    if (ids.empty()) return true;
    const auto reads = [&](const CodeCopy& copy) {
      const auto [family, major] = copy.code->source.unit->compiler;
      if (family == Compiler::Family::kGcc) {
        return file_.encoding.gcov == DialectOfGcc(major).version;
      }
      return family == Compiler::Family::kOther || !is_gcov();
    };
    if (std::ranges::any_of(build_.copies[ids[0]], reads)) return true;
    const auto [family, major] = build_.copies[ids[0]][0].code->source.unit->compiler;
    match_.unreadable_by.insert(
        StrCat(family == Compiler::Family::kGcc ? "GCC " : "clang ", major));
    return false;
  }

  void LoseAll(Name name, const FunctionProfile& function, std::string_view reason) const {
    if ((function.attributes & kDuplicatedIntoBase) != 0) return;
    Lose(losses_, AsInFile(name), SelfCount(function), reason);
    for (const auto& [call, callee] : function.inlinees) LoseAll(name, callee, reason);
  }

  // `ids` are of the old build here.
  std::string_view ExactFaultAt(std::span<const FunctionId> ids, uint32_t offset) const {
    const auto has_code = [&](FunctionId id) {
      return !builds_->before[id].PlacesOn(offset).empty();
    };
    const auto owner = std::ranges::find_if(ids, has_code);
    const FunctionId id = owner == ids.end() ? ids[0] : *owner;
    if (builds_->successors[id] == kNoFunction) return kNotInBuild;
    const OutlinedFunction& before = builds_->before[id];
    const Name name = builds_->after[builds_->successors[id]].name;
    // clang's hash of a static function's file is a part of its name.
    if (is_gcov() ? StemOf(before.name) != StemOf(name)
                  : LlvmNameOf(before.name) != LlvmNameOf(name)) {
      return "was renamed";
    }
    if (builds_->maps[id].is_rewritten()) return "was rewritten";
    const std::optional<uint32_t> line = builds_->maps[id].Line(offset);
    if (line == offset || IsOutside(before, offset)) return "";
    return line ? kMovedLines : "has lines that were removed or changed";
  }

  std::string LlvmNameOf(Name name) const { return llvm_policy_.name({.name = name}, true); }

  void Match(Name name, const FunctionProfile& function, std::span<const Place> site) const {
    const OutlineIndex& index = builds_ ? builds_->before : index_;
    const std::vector<FunctionId> ids = index.Resolve(name, function, site);
    if (ids.empty()) return LoseAll(name, function, kNotInBuild);
    const auto fault_at = [&](Location location, bool needs_code) {
      return estimate_ ? estimate_->FaultAt(ids, location.offset, needs_code)
                       : ExactFaultAt(ids, location.offset);
    };
    for (const auto& [location, counts] : function.body) {
      const std::string_view fault = counts.count == 0 ? "" : fault_at(location, true);
      if (!fault.empty()) Lose(losses_, AsInFile(name), counts.count, fault);
    }
    for (const auto& [call, callee] : function.inlinees) {
      if ((callee.attributes & kDuplicatedIntoBase) != 0) continue;
      if (const std::string_view fault = fault_at(call.location, false); !fault.empty()) {
        LoseAll(name, callee, fault);
      } else {
        Match(call.callee, callee, index[ids[0]].PlacesOn(call.location.offset));
      }
    }
  }

  const ProfileFile& file_;
  const OutlinedBuild& build_;
  const OutlineIndex index_;
  Losses& losses_;
  BuildMatch& match_;
  const CountingPolicy llvm_policy_ = LlvmCountingPolicy(false);
  std::optional<Correspondence> builds_;
  std::optional<LineEstimate> estimate_;
};

}  // namespace

void MatchSourceLines(const ProfileFile& file, std::span<const Binary> binaries, int jobs,
                      Losses& losses, BuildMatch& match, Diagnostics& diagnostics) {
  const std::optional<Outline> beside = FindOutlineBeside(file, diagnostics);
  const Outline* outline = beside ? &*beside : nullptr;
  const OutlinedBuild build =
      OutlineBuild(binaries, {file.view.profile, KeyingOf(file), outline, jobs}, diagnostics);
  std::optional<SourceProfile> unhashed;
  if (file.view.profile.traits.md5_names) {
    RestoreNames(beside ? *beside : build.outline, unhashed.emplace(file.view.profile));
  }
  const SourceProfile& profile = unhashed ? *unhashed : file.view.profile;
  LineMatcher(file, profile, build, outline, jobs, losses, match).Match(profile);
}

}  // namespace fdo
