#!/bin/bash
# Through fdo_cc, a compiler gets the counts that the program's source implies: at another path,
# after edits, from a sum of two commits, and from recordings of builds that had a profile.
# COMPILERS names other C compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/launch_lib.sh
. "$source_dir/tests/launch_lib.sh"
read -ra compilers <<<"${COMPILERS:-gcc-11 gcc-12 clang-19}"
need "${compilers[@]}" record_branches

# edited SED-SCRIPT [PROFILE]: prints the marks of work.c after that edit.
edited() {
  sed -E "$1" "$programs/work.c" >today/work.c
  marks "${2:-app.prof}" today/work.c -o today/another-name.o
}

# expect_between MARKS NAME LEAST MOST
expect_between() {
  [[ $1 =~ $2=([0-9]+) ]] && ((BASH_REMATCH[1] >= $3 && BASH_REMATCH[1] <= $4)) && return
  fail "$cc: $2 is not from $3 to $4 in: $1"
}

check_edits() {
  local reversed='Early=100 Entered=5 Last=1000 Other=100 Round=1000 Tenth=900' now
  expect_equal "$(edited '')" "$exact" "$cc, unchanged"
  expect_equal "$(edited 's/^int Work/\n\n&/; s/sum/total/g; s/rounds/limit/')" "$exact" "$cc, respelled"
  expect_equal "$(edited 's/Work/Labour/; s/sum \^= i/sum ^= 7 * i + 1/')" "$exact" "$cc, renamed"
  expect_equal "$(edited 's/10 == 0/10 != 0/')" "$reversed" "$cc, reversed"
  expect_equal "$(edited 's/i % 10 == 0/!(&)/')" "$reversed" "$cc, negated"
  expect_between "$(edited 's/i < 20/i >= 20/')" Early 900 900
  # The profile cannot know these, and must not say that they are as rare as before.
  expect_between "$(edited 's/i < 20/i < 190/')" Early 450 550
  expect_between "$(edited 's/i < 20/step(i) != 3/')" Early 450 550

  now=$(edited 's/MARK\(Last\)/if (sum \& 4) { MARK(Added); } &/')
  expect_between "$now" Added 100 900
  expect_between "$now" Tenth 100 100
  # A new way out is taken no more often than the loop is entered, so the loop stays hot.
  now=$(edited 's/MARK\(Last\)/if (sum == 77) { MARK(Added); break; } &/')
  expect_between "$now" Round 800 1000
  now=$(edited 's/^int Work/__attribute__((noinline)) void Help(int i) { if (i) { MARK(Helped); } }\n&/
                s/MARK\(Last\)/Help(i); &/')
  expect_between "$now" Helped 100 1000
}

check_sum_of_commits() {
  sed 's/10 == 0/10 != 0/' "$programs/work.c" >today/work.c
  fdo_cc "$cc" -O2 -I"$programs" today/work.c "$programs"/{main,marks,rare}.c -o today/app
  make_profile later.prof today/app
  profile_merger --output_file=sum.prof app.prof:2 later.prof 2>merge.err
  expect_equal "$(edited '' sum.prof)" 'Early=300 Entered=15 Last=3000 Other=2700 Round=3000 Tenth=300' \
    "$cc, a sum"
  profile_show sum.prof >shown
  expect_match shown Work
  expect_match shown 'For fdo_cc.* graphs'
  profile_diff sum.prof app.prof &>overlap
}

# Only one of two static functions with the same name, code and file name runs.
check_namesakes() {
  local place
  for place in hot idle; do
    mkdir -p "$place"
    sed "s/^int Work/__attribute__((noinline)) static int Loop/; s/work_step/${place}_step/
         \$a int Work_$place(int rounds, int (*step)(int)) { return Loop(rounds, step); }" \
      "$programs/work.c" >"$place/work.c"
  done
  fdo_cc "$cc" -O2 -I"$programs" -DWork=Work_hot -c "$programs/main.c"
  fdo_cc "$cc" -O2 -I"$programs" idle/work.c hot/work.c main.o "$programs"/{marks,rare}.c -o twins
  make_profile twins.prof ./twins
  expect_equal "$(marks twins.prof hot/work.c)" "$exact" "$cc, the namesake that ran"
  fdo_cc "$cc" -O2 -I"$programs" -S idle/work.c -o without.s
  fdo_cc --profile=twins.prof "$cc" -O2 -I"$programs" -S idle/work.c -o with.s
  cmp with.s without.s || fail "$cc: the namesake that never ran got counts"
}

exact='Early=100 Entered=5 Last=1000 Other=900 Round=1000 Tenth=100'
for cc in "${compilers[@]}"; do
  mkdir -p today
  fdo_cc "$cc" -O2 "$programs"/*.c -o app
  make_profile app.prof ./app
  stored=$testdata/graphs-1/gcc.afdo
  if [[ $cc == *clang* ]]; then stored=$testdata/graphs-1/clang.prof; fi
  expect_equal "$(edited '' "$stored")" "$exact" "$cc, a stored profile"
  check_edits
  check_sum_of_commits
  check_namesakes

  # The usual target of a pointer is called directly, and the file is a plain profile too.
  if [[ $cc == *clang* ]]; then
    remarks=(-Rpass=pgo-icall-prom) plain=(-fpseudo-probe-for-profiling -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile)
  else
    remarks=(-fopt-info-optimized) plain=(-g -fauto-profile=app.prof -fdump-ipa-afdo=/dev/stderr)
  fi
  fdo_cc --profile=app.prof "$cc" -O2 "${remarks[@]}" -c "$programs/work.c" 2>remarks
  expect_match remarks Triple
  "$cc" -O2 "${plain[@]}" -c "$programs/work.c" 2>remarks
  expect_match remarks 'Applied 1000 samples|count: 1000\]|count 1000 in'

  for round in 2 3; do
    fdo_cc --profile=app.prof "$cc" -O2 "$programs"/*.c -o app 2>link.err
    expect_applied 100 app link.err
    make_profile app.prof ./app
    now=$(edited '')
    for mark in $exact; do
      expect_between "round $round: $now" "${mark%=*}" $((${mark#*=} * 95 / 100)) $((${mark#*=} * 105 / 100))
    done
  done
done
