#!/bin/bash
# profile_merger on LLVM sample profiles, against llvm-profdata.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
profdata=$LLVM_BINDIR/llvm-profdata
need "$profdata"

cat >lines.1 <<'END'
main:1000:3
 1: 100 b:40 a:40 c:20
 2.3: 0
 4: inlined:700
  1: 300 a:300
  65535: deep:400
   0: 400
b:40:40
 1: 40
END
cat >lines.2 <<'END'
a:40:9
 1: 40
main:77:1
 1: 7 d:7
 4: inlined:30
  1: 30
 4: other:40
  2: 40
END
cat >contexts.1 <<'END'
[main:3 @ work:8.1 @ leaf]:50:25
 1: 50
 !CFGChecksum: 11
 !Attributes: 1
[main]:50:1
 3: 50 work:50
 !CFGChecksum: 12
END
cat >contexts.2 <<'END'
[main:3 @ work]:9:2
 1: 9
 !CFGChecksum: 13
[main]:4:1
 3: 4 work:4
 !CFGChecksum: 12
END
cat >nested.1 <<'END'
main:90:1
 1: 40
 3: work:50
  1: 50
  !CFGChecksum: 13
  !Attributes: 2
 !CFGChecksum: 12
END
sed 's/50/7/' nested.1 >nested.2

echo "weighted merges, from and to each format"
for kind in lines contexts nested; do
  "$profdata" merge --sample --text --weighted-input=3,$kind.1 --weighted-input=7,$kind.2 -o $kind.sum
  for flags in --text --extbinary '--extbinary --compress-all-sections'; do
    # shellcheck disable=SC2086
    "$profdata" merge --sample $flags $kind.1 -o first
    profile_merger --format=text --output_file=ours first:3 --weighted_input=7,$kind.2
    cmp ours $kind.sum
  done
  profile_merger --format=extbinary --output_file=ours $kind.1:3 $kind.2:7
  "$profdata" merge --sample --text ours -o - | cmp - $kind.sum
done
"$profdata" merge --sample --binary lines.1 -o lines.binary
profile_merger --is_llvm --output_file=ours lines.binary
cmp ours lines.binary

echo "overflow"
"$profdata" merge --sample --text --weighted-input=100000000000000000,lines.1 -o theirs
profile_merger --out=ours lines.1:100000000000000000 2>err
cmp ours theirs
expect_equal "$(grep -c 'warning: overflow' err)" 1 "overflow warnings"

echo "symbol lists and flags survive"
printf 'cold\nmain\n' >symbols
"$profdata" merge --sample --prof-sym-list=symbols --gen-partial-profile --profile-isfs lines.1 -o flagged
profile_merger --out=ours lines.2 flagged
"$profdata" show --sample --show-sec-info-only ours >sections
expect_match sections 'partial.*fs-discriminator'
"$profdata" show --sample --show-prof-sym-list ours >shown
expect_match shown '^cold$'
profile_merger --out=ours --include_symbol_list=false flagged
"$profdata" show --sample --show-sec-info-only ours >sections
expect_match sections 'ProfileSymbolListSection.*Size: 0,'
profile_merger --out=ours --format=text flagged 2>err
expect_match err 'no place for the symbol list'

echo "shaping"
profile_merger --out=ours --compress --use_md5 --split_layout --partial_profile lines.1
"$profdata" show --sample --show-sec-info-only ours >sections
for flag in compressed md5 flat partial; do expect_match sections $flag; done
profile_merger --out=mixed --format=text ours:3 lines.2:7
"$profdata" merge --sample --use-md5 lines.sum -o hashed
"$profdata" merge --sample --text hashed -o - | cmp - mixed
profile_merger --out=ours --strip_symbols_regex='\w' --max_call_targets=1 \
  --inline_instances_at_same_loc_cutoff=1 --max_inline_callsite_nesting_level=1 lines.1 lines.2
expect_equal "$(tr '\n' '|' <ours)" \
  'main:1037:4| 1: 107 a:40| 2.3: 0| 4: inlined:730|  1: 330 a:300|  65535: 400 deep:400|deep:400:400| 0: 400|' \
  "the shaped profile"

echo "lists, directories, pipes, and an output that is an input"
mkdir -p runs/more
cp lines.1 'runs/at 12:30'
printf '# two runs\r\n3,runs/at 12:30\r\n\r\nlines.2:7' >list
profile_merger --out=ours --input_files=list
cmp ours lines.sum
echo '# none yet' >no.runs
expect_refusal 'no.runs: names no profile' profile_merger --out=ours --input_files=no.runs
cp lines.1 runs/more/again
profile_merger --out=- runs 'runs/at 12:30' -:7 <lines.2 | cmp - lines.sum
profile_merger --out=- --normalize <(cat lines.1) | cmp - <("$profdata" merge --sample --text lines.1 -o -)
cp lines.2 total
for _ in 1 2 3; do profile_merger --out=total total lines.1 lines.2:2 & done
wait
cmp total lines.sum

echo "bad inputs"
head -c -3 flagged >cut.binary
head -c 40 lines.1 >cut.text
: >empty
for bad in cut.binary cut.text empty missing; do
  expect_refusal "error: $bad:" profile_merger --out=total lines.1 $bad
  cmp total lines.sum
done
profile_merger --out=ours --skip_bad_inputs cut.binary lines.1:3 cut.text empty missing lines.2:7 2>err
cmp ours lines.sum
for bad in cut.binary cut.text empty missing; do expect_match err "skipped $bad:"; done
expect_refusal 'no input could be read' profile_merger --out=ours --skip_bad_inputs empty
expect_refusal 'would replace it' profile_merger --out=cut.text --skip_bad_inputs cut.text lines.1
expect_refusal 'lines.1 is .* of lines, but nested.1 is .* pseudo probes' \
  profile_merger --out=ours lines.1 nested.1
expect_refusal 'contexts.1 is .*calling contexts.* but nested.1' \
  profile_merger --out=ours --skip_bad_inputs contexts.1 nested.1
expect_refusal 'cannot hold' profile_merger --out=ours --format=binary contexts.1

sed 's/Checksum: 12/Checksum: 99/' contexts.2 >rebuilt
profile_merger --out=ours rebuilt contexts.1 2>err
expect_match err 'warning: main: pseudo probe checksum mismatch'
expect_match err 'different builds'
expect_match ours '^\[main\]:50:1$'
