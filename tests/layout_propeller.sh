#!/bin/bash
# Propeller: clang and lld follow our files, and the program then takes fewer branches.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/layout_lib.sh
source "$source_dir/tests/layout_lib.sh"
need clang-19 ld.lld-19 record_branches

mapped=(clang-19 -g -fuse-ld=lld -fbasic-block-address-map)
follows=(-fbasic-block-sections=list=cc.txt '-Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering')

# convert NAME FLAG...
convert() {
  create_llvm_prof --format=propeller --binary="$1" --profile="$1.data" --out=cc.txt \
    --propeller_symorder=ld.txt "${@:2}" 2>err || fail "$(cat err)"
}

# jumps NAME FUNCTION: the conditional and direct jumps that were taken within functions of that name.
jumps() {
  create_fdata "$1" -p "$1.data" -o - 2>/dev/null | awk -v name="$2" '
    function hex(text, i, n) {
      for (i = 1; i <= length(text); i++) n = 16 * n + index("0123456789abcdef", substr(text, i, 1)) - 1
      return n
    }
    $2 == $5 && $2 ~ "^" name "(/|$)" { step = hex($6) - hex($3); if (step < 0 || step > 10) sum += $8 }
    END { print sum + 0 }'
}

# expect_laid_out NAME: of 1,200 tests in `misjudged`, only 18 go the rare way, and each comes back.
expect_laid_out() {
  record "$1"
  cmp "$1.out" plain.out
  (($(jumps "$1" misjudged) <= 36)) || fail "$1: misjudged takes $(jumps "$1" misjudged) jumps"
  text_symbols "$1" >symbols
  expect_match symbols '^misjudged.cold$'
  expect_no_match symbols '\.eh$'
  diff <(grep -xFf ld.txt symbols | uniq) <(grep -xFf symbols ld.txt) || fail "$1 ignores the order"
}

build plain "${mapped[@]}"
record plain
(($(jumps plain misjudged) > 250)) || fail "the plain build is laid out well already"
convert plain
expect_equal "$(sed -n 's/^f //p' cc.txt | sort -u | xargs)" "${hot[*]}" "the functions"
expect_equal "$(grep -B1 '^f twin' cc.txt | sed -n 's/^m //p' | sort | xargs)" \
  "layout_main.cc layout_other.c" "the files of the twins"
expect_equal "$(grep -c '^m ' cc.txt)" 2 "functions that are tied to a file"
expect_no_match cc.txt '^c[^0]'
cp cc.txt first.txt
build laid_out "${mapped[@]}" "${follows[@]}"
expect_laid_out laid_out
expect_match symbols '^twin.cold$'
expect_equal "$(./laid_out cold paths)" "$(./plain cold paths)" "the output of the cold paths"

echo "a binary that was laid out names the same blocks"
blocks() { awk '/^f/ { name = $2 } /^c/ { $1 = substr($1, 2); for (i = 1; i <= NF; i++) print name, $i }' "$1" | sort; }
convert laid_out
diff <(blocks cc.txt) <(blocks first.txt)
build again "${mapped[@]}" "${follows[@]}"
expect_laid_out again

echo "the kernel's command line, and the other spelling"
printf '\xef\xbb\xbf# recordings\r\nplain.data\r\n' >list
create_llvm_prof --binary=plain --profile=@list --format=propeller --propeller_output_module_name \
  --out=cc.txt --propeller_symorder=ld.txt --jobs=3 2>err
expect_equal "$(grep -c '^m ' cc.txt)" "$(grep -c '^f ' cc.txt)" "functions that are tied to a file"
diff <(grep -v '^m ' cc.txt) <(grep -v '^m ' first.txt)
generate_propeller_profiles --binary=plain --profile='plain.data;' --cc_profile=cc2.txt \
  --ld_profile=ld2.txt --propeller_options='output_module_name: true code_layout_params { chain_split:true }' 2>err
cmp cc.txt cc2.txt && cmp ld.txt ld2.txt
convert plain --propeller_cluster_encoding_version=1 --propeller_backward_jump_distance=680
expect_match cc.txt '^!twin M=layout_other.c$'
build old_form "${mapped[@]}" "${follows[@]}"
expect_laid_out old_form
convert plain --propeller_layout_only
expect_no_match ld.txt cold

convert plain --propeller_split_only --propeller_call_chain_clustering=false
expect_match ld.txt cold
diff <(blocks cc.txt) <(blocks first.txt)
diff <(text_symbols plain | grep -xFf ld.txt | awk '!seen[$0]++') <(grep -v cold ld.txt)
generate_propeller_profiles --binary=plain --profile=plain.data --cc_profile=cc2.txt \
  --ld_profile=ld2.txt --profile_type=PERF_LBR \
  --propeller_options='reorder_hot_blocks: false, call_chain_clustering: false' 2>err
cmp cc.txt cc2.txt

echo "the tuning of ExtTSP gives the same blocks in other orders"
{
  echo 'volatile int sink; int main(void) { for (unsigned i = 0, x = 1; i < 300; ++i) {'
  for n in $(seq 40); do
    echo "x = x * 69069 + 1; if (x >> 28 < $((n * 7 % 15 + 1))) { sink = $n;"
    echo "  if (x >> 20 & 3) sink += x; else if (x >> 16 & 1) continue; } else sink ^= $n;"
  done
  echo '} }'
} >branchy.c
"${mapped[@]}" -O1 branchy.c -o branchy
record branchy
convert branchy
cp cc.txt default.txt
for flag in --propeller_forward_jump_distance=1 --propeller_backward_jump_distance=1 \
  --propeller_chain_split_threshold=0; do
  convert branchy $flag
  ! cmp -s cc.txt default.txt || fail "$flag changes nothing"
  diff <(blocks cc.txt) <(blocks default.txt)
done
mv cc.txt uncut.txt
convert branchy --propeller_chain_split=false
cmp cc.txt uncut.txt

echo "plain samples"
convert plain --use_lbr=false
expect_match err 'warning: plain samples'
expect_no_match ld.txt cold
build guessed "${mapped[@]}" "${follows[@]}"
./guessed | cmp - plain.out

echo "functions of one name, with no debug info"
strip --strip-debug plain -o bare
cp plain.data bare.data
convert bare
expect_match err "no block order for 2 functions such as .twin.*-funique-internal-linkage-names"
expect_no_match cc.txt twin

echo "ThinLTO"
thin=(clang-19 -g -fuse-ld=lld -flto=thin)
build unmapped "${thin[@]}" -fbasic-block-address-map
echo earlier >kept.txt
expect_refusal 'unmapped: has no block address map.* -fbasic-block-address-map .*-Wl,--lto-basic-block-address-map' \
  create_llvm_prof --format=propeller --binary=unmapped --profile=plain.data --out=kept.txt
build thin "${thin[@]}" -Wl,--lto-basic-block-address-map
record thin
convert thin
build thin_out "${thin[@]}" -Wl,--lto-basic-block-sections=cc.txt "${follows[1]}"
expect_laid_out thin_out

echo "a shared library and its program"
"${mapped[@]}" -O2 -shared -fPIC layout_other.c -o libother.so
"${mapped[@]}" plain.main.o ./libother.so -lstdc++ -o user
record user
convert user --binary=libother.so
diff <(blocks cc.txt) <(blocks first.txt)

echo "the maps of a later clang, with all that they can hold"
if have clang-22 ld.lld-22; then
  mapped[0]=clang-22
  build later "${mapped[@]}" -mllvm -emit-bb-hash -mllvm -pgo-analysis-map=func-entry-count,bb-freq,br-prob
  record later
  convert later
  build later_out "${mapped[@]}" "${follows[@]}"
  expect_laid_out later_out
fi

refused() { expect_refusal "$1" create_llvm_prof --format=propeller --profile=plain.data --out=kept.txt "${@:2}"; }
objcopy --dump-section .llvm_bb_addr_map=map plain copy
head -c 20 map >short
objcopy --update-section .llvm_bb_addr_map=short plain damaged
refused 'damaged: its block address map' --binary=damaged
refused 'named for both' --binary=plain --propeller_symorder=./kept.txt
refused 'missing/ld.txt' --binary=plain --propeller_symorder=missing/ld.txt
expect_equal "$(cat kept.txt)" earlier "the earlier output"

echo "a kernel module"
need gcc qemu-x86_64
programs=$source_dir/tests/programs
clang-19 -O2 -g -fPIE -fbasic-block-address-map -c "$programs/stand_in_module.c" -o module.o
ld -r module.o -o stand-in.ko
start=$(address_of stand-in.ko module_work)
# The function jumps over its rare call, and returns.
read -r from to < <(objdump -d -j .text --no-show-raw-insn stand-in.ko |
  awk '$2 ~ /^j/ && $2 != "jmp" { sub(":", "", $1); print $1, $3; exit }')
at() { printf '%x' $((0xffffffffc0002000 + 16#$1)); }
write_recording module.data <<END
map kernel ffffffffc0002000 4000 0 /lib/modules/6.1.0-test/kernel/stand-in.ko
sample $(at "$to") $(at "$from")/$(at "$to") ffffffffab000000/$(at "$start")
END
create_llvm_prof --format=propeller --binary=stand-in.ko --profile=module.data --out=cc.txt \
  --propeller_symorder=ld.txt 2>err || fail "$(cat err)"
expect_equal "$(xargs <ld.txt)" "module_work module_work.cold" "the module's symbols"
