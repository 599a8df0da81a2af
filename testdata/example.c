// A small query engine: it filters made-up log records through a tree of operators. Which
// operators and value types are common shows only when it runs, which is what a profile is for.
// Usage: example SEED...

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Type { kMissing, kInteger, kReal, kText };
enum Column { kStatus, kBytes, kMillis, kUser, kColumns };

struct Value {
  enum Type type;
  union {
    int64_t integer;
    double real;
    const char* text;
  };
};

struct Node {
  struct Value (*evaluate)(const struct Node* node, const struct Value* row);
  const struct Node* left;
  const struct Node* right;
  enum Column column;
  struct Value constant;
};

static struct Value Integer(int64_t number) { return (struct Value){kInteger, {number}}; }

static double AsReal(struct Value value) {
  switch (value.type) {
    case kText:
      return strtod(value.text, NULL);
    case kReal:
      return value.real;
    case kInteger:
      return (double)value.integer;
    default:
      return 0;
  }
}

static int Compare(struct Value a, struct Value b) {
  if (a.type == kMissing || b.type == kMissing) return (int)a.type - (int)b.type;
  if (a.type == kText && b.type == kText) return strcmp(a.text, b.text);
  if (a.type != kInteger || b.type != kInteger) {
    return (AsReal(a) > AsReal(b)) - (AsReal(a) < AsReal(b));
  }
  return (a.integer > b.integer) - (a.integer < b.integer);
}

static struct Value Field(const struct Node* node, const struct Value* row) {
  return row[node->column];
}

static struct Value Constant(const struct Node* node, const struct Value* row) {
  (void)row;
  return node->constant;
}

static struct Value Add(const struct Node* node, const struct Value* row) {
  const struct Value a = node->left->evaluate(node->left, row);
  const struct Value b = node->right->evaluate(node->right, row);
  if (a.type == kMissing || b.type == kMissing) return (struct Value){kMissing, {0}};
  if (a.type != kInteger || b.type != kInteger) {
    return (struct Value){kReal, {.real = AsReal(a) + AsReal(b)}};
  }
  return Integer(a.integer + b.integer);
}

static struct Value Less(const struct Node* node, const struct Value* row) {
  const struct Value a = node->left->evaluate(node->left, row);
  const struct Value b = node->right->evaluate(node->right, row);
  return Integer(Compare(a, b) < 0);
}

static struct Value And(const struct Node* node, const struct Value* row) {
  if (!node->left->evaluate(node->left, row).integer) return Integer(0);
  return node->right->evaluate(node->right, row);
}

static const struct Node* Make(struct Node node) {
  static struct Node nodes[32];
  static int used;
  nodes[used] = node;
  return &nodes[used++];
}

static const struct Node* Below(const struct Node* left, int64_t limit) {
  const struct Node* right = Make((struct Node){Constant, .constant = Integer(limit)});
  return Make((struct Node){Less, left, right});
}

static const struct Node* Column(enum Column column) {
  return Make((struct Node){Field, .column = column});
}

static struct Value RandomValue(int limit) {
  const int kind = rand() % 1000;
  if (kind == 0) return (struct Value){kMissing, {0}};
  if (kind == 1) return (struct Value){kText, {.text = "404"}};
  if (kind == 2) return (struct Value){kReal, {.real = limit / 3.0}};
  return Integer(rand() % limit);
}

static int64_t CountMatches(const struct Node* query, int seed) {
  enum { kRows = 4096, kPasses = 8000 };
  static struct Value rows[kRows][kColumns];
  srand(seed);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) rows[row][column] = RandomValue(1000);
  }
  int64_t matches = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (int row = 0; row < kRows; ++row) matches += query->evaluate(query, rows[row]).integer;
  }
  return matches;
}

int main(int argc, char** argv) {
  // status < 990 and bytes + millis < 1900 and user < 980
  const struct Node* cost = Make((struct Node){Add, Column(kBytes), Column(kMillis)});
  const struct Node* rest = Make((struct Node){And, Below(cost, 1900), Below(Column(kUser), 980)});
  const struct Node* query = Make((struct Node){And, Below(Column(kStatus), 990), rest});
  int64_t matches = 0;
  for (int i = 1; i < argc; ++i) matches += CountMatches(query, atoi(argv[i]));
  printf("%lld rows match\n", (long long)matches);
  return 0;
}
