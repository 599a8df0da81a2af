#include "context/inline_sizes.h"

#include <algorithm>

namespace fdo {
namespace {

// The discriminator of a call holds its probe's index, in fewer bits if bit 28 is set.
uint32_t ProbeIndexOf(uint32_t discriminator) {
  return discriminator >> 3 & ((discriminator >> 28 & 1) != 0 ? 0x1fff : 0xffff);
}

}  // namespace

void InlineSizes::AddFunctions(std::span<const SampledFunction> functions,
                               const CountingPolicy& policy, bool by_probe) {
  for (const SampledFunction& function : functions) {
    const SourceMap& source = function.source;
    std::vector<uint64_t> sizes(source.scopes.size());
    for (const SourceSpan& span : source.spans) sizes[span.scope] += span.range.size();
    for (ScopeId id = 0; id < sizes.size(); ++id) {
      if (sizes[id] == 0) continue;
      Copy* copy = &functions_;
      Location site;
      for (const Scope* scope = &source.scopes[id];; scope = &source.scopes[scope->parent]) {
        copy = &copy->callers[{site, policy.name(*scope->declaration, /*inlined=*/true)}];
        if (scope == &source.scopes[kFunctionScope]) break;
        site = by_probe ? Location{ProbeIndexOf(scope->call_discriminator)}
                        : Location{source.LineOffset(scope->parent, scope->call_line),
                                   policy.call_site(*source.unit, scope->call_discriminator)};
      }
      copy->size = copy->size.value_or(0) + sizes[id];
    }
  }
}

void InlineSizes::AddProbeScopes(const PseudoProbes& probes) {
  for (const ProbeScope& innermost : probes.scopes()) {
    if (innermost.parent == nullptr || innermost.probes.empty()) continue;
    Copy* copy = &functions_;
    Location site;
    for (const ProbeScope* scope = &innermost; scope != nullptr; scope = scope->parent) {
      copy = &copy->callers[{site, std::string(scope->name)}];
      site = {scope->call_index};
    }
    copy->size = copy->size.value_or(0);
  }
}

uint64_t InlineSizes::SizeOf(const ContextNode& node) const {
  const Copy* copy = &functions_;
  std::optional<uint64_t> size;
  Location site;
  for (const ContextNode* frame = &node; !frame->is_root(); frame = frame->parent) {
    const auto caller = copy->callers.find({site, std::string(frame->function)});
    if (caller == copy->callers.end()) break;
    copy = &caller->second;
    if (copy->size) size = copy->size;
    site = frame->call_site;
  }
  if (copy == &functions_) return node.counts.body.size();
  for (; !size; size = copy->size) copy = &copy->callers.begin()->second;
  return *size;
}

}  // namespace fdo
