#!/bin/bash
# With no version flag, each GCC release finds the true counts in the profile of its own build.
# COMPILERS names other C++ compilers to try, as scripts/check-gcc-releases.sh does.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12}"
need "${compilers[@]}" record_branches
program=$source_dir/tests/programs/gcc_marks.cc

# rebuild PROFILE: leaves "MARK COUNT" lines in marks, for each Mark() in the compiler's dump.
# GCC 16 scales all counts by one factor, and prints it.
rebuild() {
  local scale=1 scale_dump=()
  if ((major >= 16)); then scale_dump=(-fdump-ipa-afdo_offline-details=scale.dump); fi
  "$compiler" -O2 -fauto-profile="$1" -fdump-ipa-afdo-details-blocks=counts.dump "${scale_dump[@]}" \
    -fdump-tree-optimized=code.dump "$program" -o rebuilt
  ./rebuilt
  if ((major >= 16)); then scale=$(awk '/^Setting scale/ { print $3 }' scale.dump); fi
  awk -v scale="$scale" '
    /^;;   basic block/ { count = /auto FDO/ ? $9 / scale : "guessed" }
    /^  Mark \([0-9]+\);/ && count != "" { gsub(/[^0-9]/, ""); print $0, count }
    /^}/ { count = "" }' counts.dump | sort -nu -k1,1 -k2,2 >marks
}

# expect_counts FACTOR
expect_counts() {
  local mark
  for mark in 20 40 70 90 100 110 120 130 250 300 600 800 900 1000; do
    # GCC 11 gives a whole line one count.
    if ((major <= 11 && mark == 20)); then continue; fi
    # GCC 16 matches no spelling of an inlined constructor.
    if ((major >= 16 && mark == 800)); then continue; fi
    expect_equal "$(awk -v mark="$mark" '$1 == mark && $2 >= 1 { print $2 }' marks)" $((mark * $1)) \
      "GCC $major's count at Mark($mark)"
  done
}

for compiler in "${compilers[@]}"; do
  major=$("$compiler" -dumpversion | cut -d. -f1)
  "$compiler" -O2 -g "$program" -o app
  record_branches --every_branch --out=perf.data -- ./app 2>record.err
  create_gcov --binary=app --profile=perf.data --gcov=app.afdo 2>convert.err
  expect_match convert.err "for GCC $major\$"
  expect_no_match convert.err warning
  rebuild app.afdo
  expect_counts 1
  # Nine calls in ten go to Square, and GCC 12 is the first to act on that.
  sed -n '/^;; Function Measure/,/^}/p' code.dump >measure.dump
  if ((major >= 12)); then expect_match measure.dump 'Mark \(900\)'; fi

  profile_merger --output_file=merged.afdo app.afdo app.afdo:2 2>merge.err
  rebuild merged.afdo
  expect_counts 3

  "$compiler" -O2 -g -flto "$program" -o app
  record_branches --every_branch --out=perf.data -- ./app 2>record.err
  create_gcov --binary=app --profile=perf.data --gcov=lto.afdo 2>convert.err
  rebuild lto.afdo
  expect_counts 1
  echo "GCC $major found all the counts"
done
