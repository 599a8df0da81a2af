// Usage: PROGRAM shop|library REPEATS
// Generates a document, writes it, parses it and queries it, and prints a checksum.
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "pugixml.hpp"

namespace {

struct Text : pugi::xml_writer {
  void write(const void* data, size_t size) override {
    bytes.append(static_cast<const char*>(data), size);
  }
  std::string bytes;
};

std::vector<const char*> MakeShop(pugi::xml_node root, std::minstd_rand& random) {
  for (int id = 0; id < 6000; ++id) {
    pugi::xml_node order = root.append_child("order");
    order.append_attribute("id") = id;
    order.append_attribute("state") = random() % 3 == 0 ? "open" : "paid & sent";
    for (unsigned n = random() % 5; n > 0; --n) {
      pugi::xml_node item = order.append_child("item");
      item.append_attribute("count") = static_cast<int>(random() % 20);
      item.text() = ("part " + std::to_string(random() % 900) + " <boxed>").c_str();
    }
  }
  return {"//order[@state='open']/item", "//item[contains(., '7')]", "/*/order[count(item) > 2]",
          "//item[starts-with(., 'part 1') or @count = '3']/..", "//order/item[last()]/@count"};
}

void AddShelves(pugi::xml_node parent, std::minstd_rand& random, int depth) {
  for (int n = 0; n < 4; ++n) {
    pugi::xml_node node = parent.append_child(depth == 0 ? "book" : "shelf");
    node.append_attribute("mark") = std::string(1 + random() % 9, 'a' + random() % 5).c_str();
    if (depth > 0) {
      AddShelves(node, random, depth - 1);
    } else {
      node.text() = ("Tales & songs, volume " + std::to_string(random() % 50)).c_str();
    }
  }
}

std::vector<const char*> MakeLibrary(pugi::xml_node root, std::minstd_rand& random) {
  AddShelves(root, random, 6);
  return {"//shelf[book/@mark='aa']", "//book[starts-with(@mark, 'b') and contains(., '4')]",
          "//shelf[count(shelf) = 4]/shelf[last()]", "//book[@mark='ccc']/../@mark"};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto make = argv[1] == std::string("shop") ? MakeShop : MakeLibrary;
  std::minstd_rand random;
  size_t checksum = 0;
  for (int i = std::stoi(argv[2]); i > 0; --i) {
    pugi::xml_document made, parsed;
    const std::vector<const char*> queries = make(made.append_child("all"), random);
    for (int round = 0; round < 3; ++round) {
      Text text;
      made.save(text);
      if (!parsed.load_buffer(text.bytes.data(), text.bytes.size())) return 1;
      for (const char* query : queries)
        checksum = checksum * 31 + parsed.select_nodes(query).size();
    }
  }
  std::printf("%zx\n", checksum);
}
