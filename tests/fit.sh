#!/bin/bash
# A gcov profile counts each execution once for all who read it, whichever release it was written
# for, and writing it again changes nothing. SEEDS chooses other programs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/fit_lib.sh
. "$source_dir/tests/fit_lib.sh"
need gcc g++ gcov record_branches jq

# generate SEED: prints a program whose functions call later ones, inlined or through a pointer.
# `truth` gets how often each runs.
generate() {
  awk -v state="$1" 'function below(n) { state = (state * 1103 + 12345) % 65537; return state % n }
    BEGIN {
      n = 7
      runs[0] = 20 + below(20)
      for (f = 0; f < n; ++f) {
        body[f] = "  sink = " f ";\n"
        for (calls = 2; calls-- > 0 && f < n - 1;) {
          g = calls ? f + 1 : f + 1 + below(n - 1 - f)
          runs[g] += runs[f]
          body[f] = body[f] (below(3) ? "  f" : "  p") g "();\n  sink = " 10 + below(90) ";\n"
        }
        print "f" f, runs[f] >"truth"
      }
      print "volatile int sink;"
      for (f = n; f-- > 0;) {
        printf "static %s void f%d(void) {\n%s}\n",
          below(4) ? "inline __attribute__((always_inline))" : "__attribute__((noinline))", f, body[f]
        printf "void (*volatile p%d)(void) = f%d;\n", f, f
      }
      print "int main(void) {\n  for (volatile int i = " runs[0] "; i--;)\n    p0();\n}"
    }'
}

expect_truth() {
  local name runs
  profile_show --json --function=. "$1" | jq -r '[.. | objects | select(.name and .body) |
    [.name, ([.body[] | select(.offset == 1) | .count] | max)]] | group_by(.[0])[] |
    select(.[0][0] != "main") | "\(.[0][0]) \(map(.[1]) | add)"' >shown
  while read -r name runs; do expect_match shown "^$name $runs\$"; done <truth
}

# As earlier releases wrote it, without the profile that it was made from.
as_before() { head -c "$(grep -aob once "$1" | sed -n '$s/:.*//p')" "$1"; }

releases=(11 12 14 16)
for seed in ${SEEDS:-1 2 3}; do
  echo "seed $seed"
  generate "$seed" >app.c
  gcc -O2 -g -fno-optimize-sibling-calls app.c -o app
  record_branches --every_branch --out=app.data -- ./app 2>err
  for release in "${releases[@]}"; do
    create_gcov --binary=app --profile=app.data --gcc_version="$release" --out="$release.afdo" 2>err
    expect_truth "$release.afdo"
    profile_merger --out=- "$release.afdo" 2>err | cmp - "$release.afdo"
  done
  for from in "${releases[@]}"; do
    for to in "${releases[@]}"; do
      profile_rebase --from=app --to=app --gcc_version="$to" --out=moved.afdo "$from.afdo" 2>err
      if ((from == to)); then cmp moved.afdo "$to.afdo"; fi
      expect_alike moved.afdo "$to.afdo" 0.95
    done
  done
  for pair in 11:2:12 12:3:16 16:1:11; do
    IFS=: read -r from version to <<<"$pair"
    profile_merger --gcov_version="$version" --out=moved.afdo "$from.afdo" 2>err
    expect_truth moved.afdo
    expect_equal "$(dump_gcov moved.afdo 2>err | grep -o '^f[0-9]' | sort | xargs)" \
      "$(dump_gcov "$to.afdo" 2>err | grep -o '^f[0-9]' | sort | xargs)" "what GCC $to gets from $from"
  done
  for release in 11 12 14; do
    as_before "$release.afdo" >old.afdo
    expect_truth old.afdo
    profile_merger --out=- old.afdo 2>err | dump_gcov - 2>err | cmp - <(dump_gcov "$release.afdo" 2>err)
  done
done

echo "sums, directories and standard input"
cp "$source_dir/tests/programs/inlined_and_called.cc" steps.cc
read -ra train < <(create_gcda --print_flags=train)
g++ -O2 "${train[@]}" -c steps.cc
g++ steps.o -o steps
record_branches --every_branch --out=steps.data -- ./steps 2>err
mkdir runs
for run in 1 2; do create_gcov --binary=steps --profile=steps.data --out=runs/$run.afdo --outline 2>err; done
profile_merger --out=sum.afdo runs/1.afdo:2 2>err
profile_merger --out=- runs 2>err | cmp - sum.afdo
profile_merger --out=- runs/* 2>err | cmp - sum.afdo
profile_rebase --from=steps --to=steps --out=- runs 2>err | cmp - sum.afdo
expect_equal "$(runs_of runs Step 5)" 2500 "the calls of Leaf in a directory"
expect_equal "$(profile_diff runs - <runs/1.afdo 2>err)" 1.0000 "the overlap of a directory and its file"
expect_refusal 'is an outline' profile_show runs/1.afdo.outline
expect_refusal 'would replace the input' profile_show --out=runs/2.afdo runs

echo "shaping moves no repeat, and the fit brings back nothing that was stripped"
profile_merger --max_inline_callsite_nesting_level=1 --out=flat.afdo runs/1.afdo 2>err
expect_equal "$(runs_of flat.afdo Tally 0)" 1250 "the runs of the constructor"
profile_merger --strip_symbols_regex='.*Step.*' --out=- runs/1.afdo 2>err | dump_gcov - >dump 2>err
expect_no_match dump '^_Z4Stepj'

echo "a profile that only looks as if it had repeats"
printf 'f:5:1\n 1: g:5\n  1: 5\ng:9:9\n 1: 9\n' | profile_merger --format=gcov --out=alike.afdo - 2>err
expect_equal "$(runs_of alike.afdo '^g$' 1)" 14 "the runs of g"

echo "counters from a profile"
as_before runs/1.afdo >old.afdo
create_gcov --binary=steps --profile=steps.data --gcc_version=16 --out=new.afdo 2>err
for profile in runs old.afdo new.afdo -; do
  create_gcda --binary=steps --profile=$profile . 2>err < <(cat sum.afdo)
  gcov -t steps.gcda 2>err | awk -F: '/\/\/ (LEAF|STEP|LOOP)$/ { n[substr($0, length($0) - 3)] = $1 + 0 }
    END { print n["STEP"] / n["LEAF"], n["LOOP"] / n["LEAF"] }' >ratios
  awk '{ exit !($1 > 0.9 && $1 < 1.1 && $2 > 0.75 && $2 < 0.85) }' ratios ||
    fail "from $profile, Step and Loop make $(cat ratios) of Leaf's calls, not 1 and 0.8"
done

echo "the mark of plain samples"
create_gcov --binary=steps --profile=steps.data --use_lbr=false --out=plain.afdo 2>err
profile_merger --out=merged.afdo plain.afdo runs 2>err
profile_merger --gcov_version=3 --out=converted.afdo merged.afdo 2>err
profile_rebase --from=steps --to=steps --out=rebased.afdo converted.afdo 2>err
profile_merger --out=merged.afdo rebased.afdo rebased.afdo 2>err
expect_match err 'plain samples'
profile_merger --out=merged.afdo runs sum.afdo 2>err
expect_no_match err 'plain samples'
