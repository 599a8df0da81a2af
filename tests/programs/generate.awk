# Usage: awk -v seed=N -v language=c|cc -f generate.awk
# Prints a program with random control flow, which is the same for every awk and in every run.

function pick(n) {
  seed = seed * 16807 % 2147483647
  return int(seed / 7) % n
}

function test(  value) {
  value = "(x >> " pick(12) ") % " (3 + pick(11))
  return value (pick(3) ? (pick(2) ? " != 1" : " == 1") : " > " pick(2))
}

function condition(  kind) {
  kind = pick(6)
  return kind == 0 ? test() " && " test() : kind == 1 ? test() " || " test() : test()
}

function line(text) { printf "%" 2 * depth "s%s\n", "", text }

function block(head, in_loop, tail,  n) {
  line(head " {")
  depth++
  for (n = 1 + pick(2); n > 0; n--) statement(in_loop)
  depth--
  line("}" tail)
}

function library(  kind) {
  kind = pick(6)
  if (kind == 0) line("x += Name(x).append(" test() " ? \"/a\" : \"\").size();")
  if (kind == 1) line("x += ++table[x % 13];")
  if (kind == 2) line("if (list.size() < 20) list.push_back(x); else list.clear();")
  if (kind == 3) line("x += std::any_of(list.begin(), list.end(), [&](unsigned y) { return y % 7 == x % 5; });")
  if (kind == 4) line("Guard guard" ++names "(x);")
  if (kind == 5) line("x = steps[x % 5 == 0]->Next(x);")
}

function simple(  kind) {
  kind = pick(language == "cc" ? 12 : 9)
  if (kind <= 1) line("x = Mix(x + " pick(99) ");")
  else if (kind == 2) line("sink += x * " (2 + pick(99)) ";")
  else if (kind == 3) line("x = x * 69069 + sink + " pick(99) ";")
  else if (kind == 4) line("CHOOSE(" test() ", " pick(99) ");")
  else if (kind == 5) line("SCAN(x % " (2 + pick(4)) ");")
  else if (kind == 6) line("x = hooks[x % 7 == 0](x);")
  else if (kind <= 8) line(current < 3 ? "x = Mix(x);" : "x += F" pick(3) "(x + " pick(99) ");")
  else library()
}

function statement(in_loop,  kind, name, n) {
  kind = depth > 3 ? 99 : pick(13)
  name = "i" ++names
  if (kind <= 2) {
    block("if (" condition() ")", in_loop)
    if (kind == 0) block("else", in_loop)
  } else if (kind == 3) {
    block("for (unsigned " name " = x % " (2 + pick(5)) "; " name " > 0; " name "--)", 1)
  } else if (kind == 4) {
    block("do", 1, " while ((x = Mix(x)) % 3 == 0);")
  } else if (kind == 5) {
    line("switch (x % " (4 + pick(5)) ") {")
    for (n = 2 + pick(4); n >= 0; n--) block(n ? "case " n ":" : "default:", 0, pick(5) ? " break;" : "")
    line("}")
  } else if (kind == 6) {
    line("if (" test() " && x % 3 == 0)")
    line(in_loop ? (pick(2) ? "  break;" : "  continue;") : "  return x + " pick(99) ";")
  } else {
    simple()
  }
}

BEGIN {
  seed = seed * 7919 + 1
  if (language == "cc") print "#include <algorithm>\n#include <map>\n#include <string>\n#include <vector>"
  print "volatile unsigned sink;"
  print "__attribute__((noipa)) unsigned Mix(unsigned x) { return (x * 2654435761u + 1) ^ x >> 13; }"
  print "__attribute__((noipa)) unsigned Flip(unsigned x) { return ~x; }"
  print "unsigned (*hooks[])(unsigned) = {Mix, Flip};"
  print "#define CHOOSE(c, n) do { if (c) x = Mix(x + n); else if (x & 64) x = Flip(x); else sink = n; } while (0)"
  print "#define SCAN(n) for (unsigned k = n; k > 0; k--) { if (x % 5 == 1) sink = k; x = Mix(x); }"
  if (language == "cc") {
    print "std::map<unsigned, unsigned> table;\nstd::vector<unsigned> list;"
    print "static std::string Name(unsigned x) { return std::to_string(x % 1000); }"
    print "struct Guard {\n  unsigned x;\n  Guard(unsigned y) : x(y) {}\n  ~Guard() { if (x % 4) sink = x; }\n};"
    print "struct Step { virtual unsigned Next(unsigned x) { return Mix(x); } } step;"
    print "struct Leap : Step { unsigned Next(unsigned x) override { return x % 3 ? Mix(x) : x; } } leap;"
    print "Step* steps[] = {&step, &leap};"
  }
  split("static inline,static,__attribute__((noinline))", kinds, ",")
  for (current = 0; current < 7; current++) {
    print kinds[1 + pick(3)] " unsigned F" current "(unsigned x) {"
    depth = 1
    for (count = current < 3 ? 2 : 5; count > 0; count--) statement(0)
    print "  return x;\n}"
  }
  print "int main(void) {\n  for (unsigned i = 0; i < 200; i++) {"
  for (current = 0; current < 7; current++) print "    sink = F" current "(Mix(i * 10 + " current "));"
  print "  }\n}"
}
