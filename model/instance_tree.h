// A function's profile while it is being counted. Its inlined instances turn up in the order of the
// code, so they stand apart under stable ids, and are nested when all are known.

#ifndef FDO_MODEL_INSTANCE_TREE_H_
#define FDO_MODEL_INSTANCE_TREE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "model/source_profile.h"

namespace fdo {

using InstanceId = uint32_t;

class InstanceTree {
 public:
  static constexpr InstanceId kFunction = 0;

  void reserve(size_t instances) { nodes_.reserve(instances); }

  // Another function beside kFunction.
  InstanceId AddFunction() {
    nodes_.emplace_back();
    return nodes_.size() - 1;
  }

  // Copies of one inlined call, as in an unrolled loop, share an id.
  InstanceId Inlinee(InstanceId caller, InlinedCall call) {
    const auto [entry, is_new] = nodes_[caller].inlinees.try_emplace(call);
    if (!is_new) return entry->second;
    entry->second = nodes_.size();
    return AddFunction();
  }

  // Its own counts, with no inlinees. The reference lasts until the next new instance.
  FunctionProfile& operator[](InstanceId id) { return nodes_[id].counts; }

  // Moves the counts of a function and its instances into one profile.
  FunctionProfile Nest(InstanceId id = kFunction) {
    FunctionProfile function = std::move(nodes_[id].counts);
    function.inlinees.Merge(nodes_[id].inlinees,
                            [&](FunctionProfile& place, InstanceId own) { place = Nest(own); });
    return function;
  }

 private:
  struct Node {
    FunctionProfile counts;
    SortedMap<InlinedCall, InstanceId> inlinees;
  };

  std::vector<Node> nodes_{1};
};

}  // namespace fdo

#endif  // FDO_MODEL_INSTANCE_TREE_H_
