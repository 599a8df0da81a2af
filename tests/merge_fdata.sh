#!/bin/bash
# The three profile tools on BOLT's profiles, against merge-fdata.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need merge-fdata-22

cat >a.fdata <<'END'
0 [unknown] 0 1 main 0 0 1
1 main 1c 1 work/1 0 2 100
1 work/1 6b 1 work/1 10 7 300
4 work/1 8 3 [unknown] 7ffc0010 7
END
cat >b.fdata <<'END'
1 work/1 6b 1 work/1 10 1 20
1 zeta 0 1 zeta 4 0 80
END
printf 'boltedcollection\nno_lbr\n1 main 4 12\n' >samples.fdata

for inputs in 'a.fdata b.fdata a.fdata' 'samples.fdata samples.fdata'; do
  # shellcheck disable=SC2086
  cmp <(profile_merger $inputs | sort) <(merge-fdata-22 $inputs | sort)
done

profile_merger -o sum a.fdata:2 b.fdata:10
expect_match sum '^1 work/1 6b 1 work/1 10 24 800$'
expect_equal "$(tail -n 1 sum)" '4 work/1 8 3 [unknown] 7ffc0010 14' "the last line"
expect_equal "$(profile_merger samples.fdata | head -n 2 | xargs)" 'no_lbr boltedcollection' "headers"
profile_merger -o sum b.fdata:9223372036854775807 2>err
expect_match sum ' 9223372036854775807$'
expect_match err overflow

expect_refusal 'a.fdata is .*branches, but samples.fdata is .*no_lbr' \
  profile_merger a.fdata samples.fdata
head -c -2 b.fdata >part
expect_refusal 'part:.*cut off' profile_merger a.fdata part
expect_refusal 'format=text does not apply' profile_merger --format=text a.fdata

profile_show a.fdata >shown
expect_match shown '75.0% +75.0% +75.0% +300 +100  work/1$'
profile_show --function=work a.fdata >shown
expect_match shown '\+0x6b -> \+0x10: 300  mispredicted 7$'
expect_equal "$(profile_diff a.fdata b.fdata)" 0.2000 "the overlap"
