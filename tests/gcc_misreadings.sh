#!/bin/bash
# GCC finds hot code hot, and a branch that never ran unlikely, where a bare list of the sampled
# lines would mislead or crash it. COMPILERS names other C++ compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12}"
need "${compilers[@]}" record_branches

cat >marks.h <<'END'
volatile int sink;
int rounds = 100000;
[[gnu::noipa]] void Mark(int mark) { sink = mark; }
END
cat >unseen.cc <<'END'
#include "marks.h"
[[gnu::noinline]] void Prepare() { sink = 0; }
static void Work() {
  int i = 0;
  do {
    Mark(1);
    if (i == sink - 2)
      Mark(2);
    Mark(3);
  } while (++i < rounds);
  // Too much for GCC to inline before it reads the profile.
  Mark(5), Mark(6), Mark(7), Mark(8), Mark(9), Mark(10), Mark(11), Mark(12), Mark(13), Mark(14);
}
[[gnu::noinline]] void Spin() {
  for (int i = sink; i < rounds; ++i) Mark(4);
  sink = 2;
}
int main(int argc, char**) {
  if (argc > 5) return 1;
  Prepare();
  if (sink == 0)
    Work();
  Spin();
  return 0;
}
END
cat >local.cc <<'END'
#include "marks.h"
namespace {
struct Walker {
  [[gnu::always_inline]] static void Step(int i) {
    if (i % 10 < 3)
      Mark(30000);
    else
      sink = i;
  }
  [[gnu::always_inline]] static void Step(long i) {
    sink = 1;
    Mark(100000);
    Step(static_cast<int>(i));
  }
};
}  // namespace
struct Guard {
  [[gnu::always_inline]] explicit Guard(long i) { sink = static_cast<int>(i); }
};
int main() {
  for (long i = sink; i < rounds; ++i) {
    const Guard guard(i);
    Walker::Step(i);
  }
}
END
cat >vectors.cc <<'END'
int a[1000], b[1000], c[1000];
[[gnu::noipa]] void ArmWithNoCode(int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 5)
      b[i] = a[i] * 3;
    else
      b[i] = a[i] + 7;
  }
}
[[gnu::noipa]] void ArmThatNeverRuns(int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 5) {
      b[i] = c[i] * 3;
      c[i] = a[i] / 3;
    } else {
      b[i] = c[i] + a[i];
      c[i] = a[i] * a[i] + 1;
    }
  }
}
int main() {
  for (int i = 0; i < 9; ++i) ArmWithNoCode(1000), ArmThatNeverRuns(1000);
}
END

# block_of MARK DUMP: the heading of the block with that call.
block_of() {
  awk -v call="  Mark ($1);" '/^;;   basic block/ { block = $0 } $0 == call { found = block }
    END { print found }' "$2"
}

# expect_share MARK OTHER-MARK DUMP LEAST MOST: of the other's count, from the profile.
expect_share() {
  { block_of "$1" "$3" && block_of "$2" "$3"; } >blocks
  awk -v least="$4" -v most="$5" '/locally/ { exit 1 } { count[NR] = $9 }
    END { exit !(count[2] > 0 && count[1] >= least * count[2] && count[1] <= most * count[2]) }' blocks ||
    fail "$cxx: Mark($1) should run $4 to $5 times as often as Mark($2):"$'\n'"$(<blocks)"
}

record() {
  "$cxx" -O2 -g "$@" -o app
  record_branches --every_branch --out=perf.data -- ./app 2>record.err
}

for cxx in "${compilers[@]}"; do
  major=$("$cxx" -dumpversion | cut -d. -f1)
  echo "$cxx: samples that miss all that ran once"
  record unseen.cc -fno-inline
  nm -C app >symbols
  expect_match symbols ' Work\('
  sample_merger --binary=app --profile=perf.data --output_file=all.txt 2>merge.err
  awk -F: 'function flush() { if (NR > 1) printf "%d\n%s", kept, text; kept = 0; text = "" }
    /^[0-9]+$/ { flush() } /^[0-9a-f>-]+:[0-9]+$/ && $2 > 9 { ++kept; text = text $0 "\n" }
    END { flush() }' all.txt >often.txt
  rm all.txt
  # One range shows that main ran, as it would in a program with a loop there.
  main=$(awk '$3 == "main" { print $1 }' symbols)
  awk -v range="$main-$main:1" 'NR == 1 { print $1 + 1; print range; next } 1' often.txt >some.txt
  create_gcov --binary=app --profile=some.txt --sample_threshold_frac=0 --gcov=app.afdo 2>convert.err
  "$cxx" -O2 -fauto-profile=app.afdo -fdump-tree-optimized-details-blocks=code.dump -c unseen.cc
  expect_no_match code.dump '^;; Function Work'
  for mark in 1 4; do
    block_of $mark code.dump >block
    expect_match block 'count [0-9]{2,} \((auto FDO|guessed).*maybe hot'
  done
  expect_share 2 1 code.dump 0 0.001

  if ((major <= 12)); then
    echo "$cxx: loops that it would crash on"
    record vectors.cc
    create_gcov --binary=app --profile=perf.data --gcov=app.afdo 2>convert.err
    "$cxx" -O2 -fauto-profile=app.afdo -fopt-info-vec -c vectors.cc 2>vector.log
    for line in 3 11; do expect_match vector.log "vectors.cc:$line:.*loop vectorized"; done
  fi

  for flags in '-flto -flto' '-flto -fno-lto' '-fno-lto -fno-lto'; do
    echo "$cxx: local functions of one name, recorded and built with $flags"
    record local.cc "${flags% *}"
    create_gcov --binary=app --profile=perf.data --gcov=app.afdo 2>convert.err
    "$cxx" -O2 "${flags#* }" -fauto-profile=app.afdo -fdump-ipa-afdo-details-blocks=counts.dump -c local.cc
    expect_share 30000 100000 counts.dump 0.299 0.301
    ((major >= 16)) || continue
    "$cxx" -O2 "${flags#* }" -fauto-profile=app.afdo -Wauto-profile -c local.cc 2>warnings
    expect_no_match warnings 'GuardC4'
  done
done
