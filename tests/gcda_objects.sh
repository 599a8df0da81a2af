#!/bin/bash
# Each object gets the counters that GCC will ask it for, and those of the code that it was linked
# into. COMPILERS names other C++ compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12}"
need "${compilers[@]}" record_branches
read -ra train < <(create_gcda --print_flags=train)
read -ra use < <(create_gcda --print_flags=use)

# start NAME: moves to an empty directory.
start() {
  echo "$cxx: $1"
  cd "$(mktemp -d "$scratch/XXXXXX")"
}
link_and_record() {
  "$cxx" "${@:2}" -o "$1"
  record_branches --every_branch --out="$1.data" -- "./$1" 2>record.err
}
convert() { create_gcda --binary="$1" --profile="$1.data" "${@:2}" . 2>convert.err; }

# entries FUNCTION FLAG...: how often GCC reads that it was called. Counts are scaled by 64.
entries() {
  "$cxx" -O2 "${use[@]}" -Werror=missing-profile -Werror=coverage-mismatch "${@:2}" \
    -fdump-ipa-profile-details-blocks=use.dump -fdump-ipa-profile_estimate=calls.dump
  awk -v name="$1/" 'index($0, name) == 1 { found = 1 }
    found && /^  Function flags:/ { print / count:[0-9]+ \(precise/ ? substr($3, 7) / 64 : 0; exit }' use.dump
}

for cxx in "${compilers[@]}"; do
  start 'thunks, bodies that are defined elsewhere, and value counters'
  mkdir sub
  cat >queue.h <<'END'
extern volatile unsigned sink;
template <class T> struct Queue {
  T Drain(T n) {
    for (T i = 0; i < n; ++i) {
      if (i % 3) sink = sink * 3 + i; else sink = sink / 5;
      if (sink & 8) sink = sink + n;
    }
    return sink;
  }
};
extern template struct Queue<int>;
extern unsigned (*const kStep)(unsigned);
[[gnu::noinline]] inline unsigned Twice(unsigned (*other)(unsigned)) { return other(kStep(1)) + 1; }
END
  cat >sub/queue.cc <<'END'
#include "../queue.h"
template struct Queue<int>;
volatile unsigned sink;
[[gnu::noipa]] unsigned Step(unsigned n) { return sink + n; }
unsigned (*const kStep)(unsigned) = Step;
unsigned Elsewhere(unsigned (*other)(unsigned)) { return Twice(other); }
END
  cat >main.cc <<'END'
#include "queue.h"
struct Named { virtual void Name() {} long name = 0; };
struct Sized { virtual unsigned Size(unsigned) = 0; };
struct Box : Named, Sized { unsigned Size(unsigned n) override; } box;
struct Bag : Named, Sized { unsigned Size(unsigned n) override; } bag;
[[gnu::noinline]] unsigned Box::Size(unsigned n) { return n + name; }
unsigned Bag::Size(unsigned n) { return n; }
Sized* volatile sized = &box;
volatile unsigned modulus = 10;
unsigned Negate(unsigned n) { return -n; }
int main() {
  for (unsigned i = 0; i < 500; ++i) sink = sized->Size(i % modulus) + Queue<int>().Drain(i & 3) + Twice(Negate);
}
END
  "$cxx" -O2 -fno-devirtualize "${train[@]}" -c main.cc sub/queue.cc
  link_and_record app main.o queue.o
  convert app
  expect_no_match convert.err 'warning.*notes'
  expect_equal "$(entries _ZN5QueueIiE5DrainEi -fno-devirtualize -c main.cc)" 500 'calls of an extern template'
  expect_equal "$(entries _ZThn16_N3Box4SizeEj -fno-devirtualize -c main.cc)" 500 'calls of a thunk'
  expect_equal "$(entries _ZN3Box4SizeEj -fno-devirtualize -c main.cc)" 500 'calls through the thunk'
  expect_match calls.dump '^2 .* speculations produced'
  expect_no_match use.dump 'Transformation done.*power of 2'
  # Here the first call in Twice is direct, and the second must keep its own target.
  expect_equal "$(entries _Z5TwicePFjjE -fno-devirtualize -c sub/queue.cc)" 500 'calls of an inline function'
  negate=$("$cxx" -O2 "${use[@]}" -w -c main.cc -fdump-ipa-profile=/dev/stdout |
    awk '/^_Z6Negatej/ { found = 1 } found && /Profile id/ && !id { id = $3 } END { print id }')
  expect_match use.dump "Indirect call.*\\b$negate\\b"

  start 'a cold part that ends where its function begins'
  cat >app.cc <<'END'
volatile int sink;
[[gnu::cold, gnu::noipa]] void Rare();
[[gnu::noipa]] void Step(int n) { sink = n; }
int main() {
  for (int i = 0; i < 900; ++i) { if (i % 9) Step(1); else { Step(2); sink = 0; } if (sink > 5) Rare(); }
}
END
  echo 'void Rare() {}' >rare.cc
  "$cxx" -O2 -falign-functions=1 -falign-loops=1 -falign-jumps=1 "${train[@]}" -c app.cc
  link_and_record app app.o rare.cc
  read -r cold size _ < <(nm -S app | grep 'main.cold')
  expect_match <(nm app) "^0*$(printf %x $((16#$cold + 16#$size))) T main"
  convert app
  entries main -c app.cc >/dev/null
  expect_match use.dump "basic block .* count $((800 * 64)) .precise"

  start 'one source in two objects'
  mkdir a-shared b-static
  cat >lib.cc <<'END'
volatile int sink;
int Pick(int n) { return n % 4 ? sink : n; }
void Work(int n) { while (n--) sink = Pick(n); }
END
  echo 'void Work(int); int main() { for (int i = 0; i < 70; ++i) Work(i); }' >main.cc
  "$cxx" -O2 "${train[@]}" -fPIC -c lib.cc -o a-shared/lib.o
  "$cxx" -O2 "${train[@]}" -c lib.cc -o b-static/lib.o
  "$cxx" -O2 "${train[@]}" -c main.cc
  link_and_record app main.o b-static/lib.o
  convert app
  expect_no_match convert.err 'warning.*notes'
  expect_equal "$(entries _Z4Worki -c lib.cc -o b-static/lib.o)" 70 'calls in the linked object'
  expect_equal "$(entries _Z4Worki -fPIC -c lib.cc -o a-shared/lib.o)" 0 'calls in the other one'
  # The objects have been replaced, so nothing says which was linked.
  convert app
  expect_match convert.err 'warning: .*other notes have another graph for .*Work'

  start 'the ways in which linkers change code'
  cat >common.h <<'END'
extern volatile int sink;
[[gnu::noinline]] static int Scale(int n) { return n % 3 ? n * sink : 1; }
END
  cat >app.cc <<'END'
#include "common.h"
volatile int sink;
thread_local int calls;
static thread_local int own[2];
int Plain(int);
[[gnu::noinline]] int One(int n) { return ++calls + ++own[n & 1]; }
[[gnu::noinline]] int Two(int n) { return ++calls + ++own[n & 1]; }
int main() { for (int i = 0; i < 500; ++i) sink = One(i) + Two(i) + Plain(Scale(i)); }
END
  printf '#include "common.h"\nint Plain(int n) { return Scale(n); }\n' >plain.cc
  "$cxx" -O0 -g -c plain.cc
  for flag in -fplt -fno-plt; do
    "$cxx" -O2 "${train[@]}" -fPIC $flag -c app.cc
    link_and_record app app.o plain.o
    convert app
    expect_no_match convert.err 'warning.*another build'
  done

  start 'two programs that share an object'
  echo 'volatile int sink; void Shared(int n) { sink = 7U % (n + 1); }' >shared.cc
  for calls in 30 400; do
    echo "void Shared(int); int main() { for (int i = 0; i < $calls; ++i) Shared(i); }" >"main$calls.cc"
    "$cxx" -O2 "${train[@]}" -c "main$calls.cc" shared.cc
    link_and_record "app$calls" "main$calls.o" shared.o
  done
  for program in app30 app400 app400 app30; do convert $program; done
  expect_match convert.err "kept the counts of 1 other program, such as 'app400'"
  expect_equal "$(entries _Z6Sharedi -c shared.cc) $(entries main -c main400.cc)" '430 1' 'calls of both'
  convert app30 --force
  expect_equal "$(entries _Z6Sharedi -c shared.cc)" 30 'calls after --force'
  # The graph stays as it was, but GCC now wants counters for a divisor that app30 never had.
  sed -i 's/sink = /sink = 9U % sink + /' shared.cc
  echo 'volatile int n; int main() { while (n < 99) n = n + 1; }' >alone.cc
  "$cxx" -O2 "${train[@]}" -c alone.cc shared.cc
  link_and_record alone alone.o
  convert alone
  "$cxx" -O2 "${use[@]}" -Werror=coverage-mismatch -c shared.cc
  expect_equal "$(entries _Z6Sharedi -c shared.cc)" 30 'calls that were counted before an edit'

  start 'edits that move no line'
  cat >first.cc <<'END'
volatile int sink;
[[gnu::noipa]] void Left() { sink = 1; }
[[gnu::noipa]] void Rite() { sink = 2; }
int main() {
  for (int i = 0; i < 900; ++i) { if (i % 9 < 7) Left(); else Rite(); }
}
END
  # edit SED-SCRIPT FLAG...
  edit() { sed "$1" first.cc >app.cc && "$cxx" -O2 "${train[@]}" "${@:2}" -c app.cc; }
  edit ''
  link_and_record app app.o
  touch -d '1 minute ago' app
  for script in 's/< 7/> 7/' 's/Left(); else Rite/Rite(); else Left/'; do
    edit "$script"
    expect_refusal "app.gcno: .*other code for 'main'" create_gcda --binary=app --profile=app.data .
  done
  edit ''
  convert app
  expect_no_match convert.err 'warning.*notes'
  # An object for LTO has no code to compare.
  edit 's/< 7/> 7/' -flto
  convert app
  expect_match convert.err 'warning: app.gcno: .* newer than app'

  start 'the flags keep the program and its build'
  mkdir headers
  echo "#define FROM_HEADER" >source.h
  cat >app.cc <<'END'
#ifndef FROM_HEADER
#error
#endif
int Count(int n) {
  switch (n) {
    case 1: n *= 3;  // Falls through.
    default: return n;
  }
#line 1
}
END
  for flags in "${train[*]}" "${use[*]}"; do
    # shellcheck disable=SC2086 # Several flags.
    "$cxx" -O2 $flags -x c++-header source.h -o headers/header.h.gch
    # shellcheck disable=SC2086
    "$cxx" -O2 $flags -Wall -Wextra -Werror -Iheaders -fpch-preprocess -include header.h -c app.cc
  done
done
