// Usage: PROGRAM SEED REPEATS
// Parses generated JSON records, of which some are cut short, lack a field or have one of the wrong
// type. Each such fault is an exception. Prints a checksum.
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

namespace {

using nlohmann::json;

json Value(std::minstd_rand& random, unsigned depth) {
  switch (random() % (depth == 0 ? 4 : 6)) {
    case 0:
      return static_cast<int>(random() % 100000) - 500;
    case 1:
      return static_cast<double>(random()) / 64;
    case 2:
      return std::string(random() % 30, static_cast<char>('a' + random() % 26));
    case 3:
      return random() % 2 == 0;
    default:
      break;
  }
  json many = random() % 2 == 0 ? json::array() : json::object();
  for (unsigned n = random() % 9; n > 0; --n) {
    (many.is_array() ? many.emplace_back() : many["key" + std::to_string(n)]) =
        Value(random, depth - 1);
  }
  return many;
}

std::string Record(std::minstd_rand& random, unsigned depth) {
  json record = {{"id", random() % 1000}, {"data", {Value(random, depth), Value(random, depth)}}};
  if (random() % 90 == 0) record.erase("id");
  if (random() % 90 == 0) record["id"] = "unknown";
  std::string text = record.dump(random() % 2 == 0 ? -1 : 1);
  if (random() % 90 == 0) text.resize(random() % text.size());
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const unsigned seed = std::stoi(argv[1]);
  std::minstd_rand random(seed);
  std::map<int, size_t> sums;
  for (int i = 3000 * std::stoi(argv[2]); i > 0; --i) {
    try {
      const json record = json::parse(Record(random, 3 + seed % 2));
      const int id = record.at("id").get<int>();
      sums[id] += json::to_cbor(record.at("data")).size();
    } catch (const json::parse_error& error) {
      sums[-1] += error.byte;
    } catch (const json::exception& error) {
      ++sums[-error.id];
    }
  }
  size_t checksum = 0;
  for (const auto& [id, sum] : sums) checksum = checksum * 31 + id + sum;
  std::printf("%zx\n", checksum);
}
