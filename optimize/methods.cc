#include <algorithm>

#include "base/error.h"
#include "optimize/method.h"

namespace fdo {
namespace {

std::vector<Method> AllMethods() {
  std::vector<Method> all;
  for (const auto family : {GccMethods, LlvmMethods, BoltMethods, LinkerMethods}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace

std::vector<std::string> MethodNames() {
  std::vector<std::string> known = {"default", "all"};
  for (const Method& method : AllMethods()) known.push_back(method.name);
  return known;
}

void CheckMethodNames(const std::vector<std::string>& names) {
  const std::vector<std::string> known = MethodNames();
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      Fail("--methods has no ", Quote(name), "; choose from ", Join(known, ", "));
    }
  }
}

std::vector<Method> ChooseMethods(const std::vector<std::string>& names, const Toolchain& toolchain,
                                  const std::string& recorded_binary) {
  const auto named = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  std::vector<Method> chosen;
  bool has_default = false;
  for (Method& method : AllMethods()) {
    const bool is_default = method.by_default && named("default");
    const bool is_wanted = named(method.name) || named("all");
    if (!is_wanted && !is_default) continue;
    Plan plan = method.plan(toolchain, method.name);
    if (!recorded_binary.empty() && plan.obstacle_in) {
      plan.obstacle = plan.obstacle_in(OpenBinaries({.paths = {recorded_binary}})[0]);
    }
    if (plan.obstacle.empty()) {
      method.is_fallback = is_default && std::exchange(has_default, true) && !is_wanted;
      chosen.push_back(std::move(method));
    } else if (named(method.name)) {
      Fail("the method ", method.name, ' ', plan.obstacle, "; leave it out of --methods");
    }
  }
  return chosen;
}

}  // namespace fdo
