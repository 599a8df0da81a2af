# shellcheck shell=bash
# Sourced after lib.sh by the tests of fdo_cc. They set $cc to the compiler.
# shellcheck disable=SC2154
programs=$source_dir/tests/programs/launch

# make_profile OUTPUT PROGRAM [CONVERTER-FLAG...]: from every branch of one run.
make_profile() {
  local converter=create_gcov
  if [[ $cc == *clang* ]]; then converter=create_llvm_prof; fi
  record_branches --every_branch --out=perf.data -- "$2" >record.out 2>record.err
  "$converter" --binary="$2" --profile=perf.data --out="$1" "${@:3}" 2>convert.err ||
    fail "$(cat convert.err)"
}

# marks PROFILE SOURCE [FLAG...]: prints "MARK=COUNT ...", as the compiler's own dump has the calls.
# A run counts 64 in a profile.
marks() {
  local compile=(fdo_cc --profile="$1" "$cc" -O2 -I"$programs" "${@:3}" -c "$2")
  if [[ $cc == *clang* ]]; then
    "${compile[@]}" -mllvm -print-changed=quiet -mllvm -filter-passes=sample-profile 2>&1 | awk '
      /call void @[A-Z][a-z]*\(\)/ { mark[substr($3, 2, index($3, "(") - 2)] = $NF }
      /"branch_weights"/ { weight[$1] = $NF + 0 }
      END { for (name in mark) printf "%s=%.0f\n", name, weight[mark[name]] / 64 }'
  else
    "${compile[@]}" -fdump-ipa-profile-blocks-details=marks.dump
    awk '/^;;   basic block/ { count = /precise/ ? $9 : 0 }
      /^  [A-Z][a-z]* \(\);/ { mark[$1] = count }
      END { for (name in mark) printf "%s=%.0f\n", name, mark[name] / 64 }' marks.dump
    rm marks.dump
  fi | sort | xargs
}

# expect_applied LEAST-PERCENT NAME LOG
expect_applied() {
  sed -n "s/^fdo_cc: .*$2[^ ]*: \([0-9.]*\)% of .* was applied$/\1/p" "$3" |
    awk -v least="$1" '{ share = $1 } END { exit share < least }' ||
    fail "less than $1% was applied to $2:"$'\n'"$(tail -n 30 "$3")"
}
