// Usage: PROGRAM orders|tree REPEATS
// Takes a generated document through text, CBOR, a patch and a flat form, and prints a checksum.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

namespace {

using nlohmann::json;

json Orders(std::minstd_rand& random) {
  json orders = json::array();
  for (int id = 0; id < 3000; ++id) {
    json items = json::array();
    for (unsigned n = random() % 5; n > 0; --n) {
      items.push_back({{"item", "part " + std::to_string(random() % 900)},
                       {"price", static_cast<double>(random() % 10000) / 100}});
    }
    orders.push_back({{"id", id}, {"paid", id % 3 != 0}, {"note", "by\tpost"}, {"items", items}});
  }
  return orders;
}

json Tree(std::minstd_rand& random, int depth) {
  json node = {{"label", std::string(1 + random() % 24, static_cast<char>('a' + depth))},
               {"weight", static_cast<double>(random()) / 7},
               {"offset", static_cast<int>(random() % 5000) - 1000}};
  for (int n = depth == 0 ? 0 : 3; n > 0; --n) node["children"].push_back(Tree(random, depth - 1));
  return node;
}

size_t Exercise(const json& document, const json& other) {
  const json parsed = json::parse(document.dump(2));
  const json decoded = json::from_cbor(json::to_cbor(parsed));
  const json patched = decoded.patch(json::diff(decoded, other));
  return patched.flatten().dump().size() + (patched == other ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::minstd_rand random;
  const auto make = [&] {
    return argv[1] == std::string("tree") ? Tree(random, 7) : Orders(random);
  };
  size_t checksum = 0;
  for (int i = std::stoi(argv[2]); i > 0; --i) {
    const json document = make();
    checksum = checksum * 31 + Exercise(document, make());
  }
  std::printf("%zx\n", checksum);
}
