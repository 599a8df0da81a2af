#!/bin/bash
# GCC gets the value counters that a real instrumented run gives it: from create_gcda, and through
# fdo_cc from a sum, after an edit and from a build that had such a profile itself.
# COMPILERS names other C compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-gcc-11 gcc-12}"
need "${compilers[@]}" record_branches perf

# counters RUNS COMMAND...: builds `app`, and prints what GCC has read. Each run of the program
# counts RUNS. Values with less than a tenth of their statement's runs are left out.
counters() {
  rm -f dump
  "${@:2}" -O2 -c values.c -fdump-ipa-profile-details-blocks=dump 2>cc.err
  expect_no_match cc.err 'error|warning'
  "${@:2}" values.o -o app 2>link.err
  awk -v runs="$1" '
    function whole(count) { return sprintf("%.0f", count / runs) }
    /^;; Function/ { name = $3 }
    /^Trying transformations/ { name = "" }
    /tp_first_run/ { print name, "is called as number", $NF }
    /^Read edge/ && name ~ /^Clear/ {
      count = whole(substr($7, 7))
      print name, "edge", $4, $6, (count + 0 > 1000 ? "a loop" : count)
    }
    /^Pow2 counter pow2/ { split($0, word, /[:. ]/); print "powers", whole(word[4]), whole(word[6]) }
    /^Top N value counter all/ {
      n = split($0, word, /[^A-Za-z0-9]+/)
      for (i = 9; i < n; i += 2)
        if (word[i + 1] >= word[6] / 10 && word[i] < 2 ^ 31) print "value", word[i], whole(word[i + 1])
    }
    /Transformation done/ && !($NF + 0 > 2 ^ 31) { sub(/.*done: /, ""); print }' dump | sort -u
}

record() { record_branches --every_branch --out=perf.data -- ./app >out 2>record.err; }

convert() {
  create_gcov --binary=app --profile="${1:-perf.data}" --out=app.afdo 2>convert.err
}

for cc in "${compilers[@]}"; do
  cd "$(mktemp -d "$scratch/XXXXXX")"
  cp "$source_dir/tests/programs/values.c" .
  "$cc" -O2 -fprofile-generate -c values.c
  "$cc" -fprofile-generate values.o -o app
  ./app >expected
  truth=$(counters 1 "$cc" -fprofile-use)
  rm values.gcda
  for fact in 'value 1 950' 'value 1000003 800' 'powers 1000 0' 'Digits is called as number 2' \
    'single value 1 stringop' 'by constant 10$' 'power of 2'; do
    expect_match <(echo "$truth") "$fact"
  done

  # shellcheck disable=SC2046 # It prints several flags.
  "$cc" -O2 $(create_gcda --print_flags=train) -c values.c
  "$cc" values.o -o app
  record
  create_gcda --binary=app --profile=perf.data . 2>convert.err
  # shellcheck disable=SC2046
  expect_equal "$(counters 64 "$cc" $(create_gcda --print_flags=use))" "$truth" "$cc, create_gcda"
  rm values.gc* values.*profile

  fdo_cc "$cc" -O2 values.c -o app
  record
  sample_merger --binary=app --profile=perf.data --output_file=samples.txt 2>merge.err
  # Neither a large divisor nor an argument of any other function is anywhere.
  expect_no_match samples.txt '5ec2e7|=4e:'
  perf script -i perf.data -F ip,brstack >script.txt
  expect_match script.txt '0x[0-9a-f]+/0x'
  convert
  expect_equal "$(counters 64 fdo_cc --profile=app.afdo "$cc")" "$truth" "$cc, fdo_cc"
  # The loop that became memset is not taken for dead code, which would be made small and slow.
  expect_no_match <(objdump -d app) 'rep stos'

  record
  cmp out expected
  cp app.afdo first.afdo
  convert
  expect_equal "$(counters 64 fdo_cc --profile=app.afdo "$cc")" "$truth" "$cc, a second round"

  profile_merger --output_file=sum.afdo first.afdo:2 app.afdo 2>merge.err
  sed -i 's/^  memmove(to/  if (usual > 4096) puts("long");\n&/' values.c
  expect_equal "$(counters 192 fdo_cc --profile=sum.afdo "$cc" | grep -v '^value')" \
    "$(grep -v '^value' <<<"$truth")" "$cc, a sum and an edit"

  cp "$source_dir/tests/programs/values.c" .
  fdo_cc "$cc" -O2 values.c -o app
  convert samples.txt
  # These have no times.
  expect_equal "$(counters 64 fdo_cc --profile=app.afdo "$cc" | grep -v 'is called')" \
    "$(grep -v 'is called' <<<"$truth")" "$cc, text samples"
  cd ..
done
