#!/bin/bash
# One program, built and shipped in each usual way, gives its known counts.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need ld.gold ld.lld-19 llvm-dwp-19 llvm-objcopy-19 objcopy dwz readelf

for version in 2 3 4 5; do
  builds_right gcc$version "${gcc[@]}" -gdwarf-$version
  builds_right clang$version "${clang[@]}" -gdwarf-$version
done
builds_right gcc64 "${gcc[@]}" -gdwarf64
builds_right clang64 "${clang[@]}" -gdwarf64 -fuse-ld=lld
builds_right small "${clang[@]}" -gline-tables-only
builds_right fixed "${gcc[@]}" -no-pie
builds_right padded "${gcc[@]}" -fpatchable-function-entry=16,16
builds_right types "${gcc[@]}" -fdebug-types-section
builds_right gold "${gcc[@]}" -fuse-ld=gold
builds_right lld "${clang[@]}" -fuse-ld=lld -Wl,--build-id=fast
builds_right aligned "${clang[@]}" -fuse-ld=lld -Wl,-z,max-page-size=65536
builds_right gcc-lto "${gcc[@]}" -flto -fno-ipa-cp
builds_right thin-lto "${clang[@]}" -flto=thin -fuse-ld=lld
builds_right full-lto "${clang[@]}" -flto -fuse-ld=lld
builds_right sections "${clang[@]}" -fbasic-block-sections=all -fuse-ld=lld

"${gcc[@]}" -gdwarf-3 -c "$known_main" -o main3.o
"${clang[@]}" -gdwarf-5 "$known" main3.o -o mixed
record mixed
converts_right --binary=mixed --profile=mixed.data
expect_match out.prof '^main:'

for method in zlib zlib-gnu; do
  objcopy --compress-debug-sections=$method gcc5 packed
  converts_right --binary=packed --profile=gcc5.data
done
llvm-objcopy-19 --compress-debug-sections=zstd gcc5 packed
converts_right --binary=packed --profile=gcc5.data
# clang lists no addresses beside its units, and with LTO one unit refers to another.
for program in clang5 mixed gcc-lto full-lto; do
  objcopy --compress-debug-sections $program packed
  converts_right --binary=packed --profile=$program.data --profiled_binary_name=$program
done

# A discarded function, large enough to cover the live ones from address zero.
{
  echo 'extern volatile int sink; void discarded(void) {'
  seq -f 'sink += %.0f;' 2000
  echo '}'
} >discarded.c
for linker in bfd gold lld; do
  builds_right collected "${clang[@]}" -fuse-ld=$linker -ffunction-sections -Wl,--gc-sections \
    discarded.c
  expect_no_match out.prof discarded
done

echo 'split DWARF'
mkdir objects elsewhere
for compiler in "${gcc[*]} -gdwarf-4" "${gcc[*]} -gdwarf-5" "${clang[*]} -gdwarf-5"; do
  read -ra command <<<"$compiler"
  rm -f split.dwp elsewhere/*
  (cd objects && "${command[@]}" -gsplit-dwarf -c "$known" "$known_main")
  gcc objects/*.o -o split
  record split
  converts_right --binary=split --profile=split.data
  mv objects/known_counts_main.dwo elsewhere
  converts_right --binary=split --profile=split.data
  expect_match out.err 'warning: .*known_counts_main.dwo is missing'
  mv objects/known_counts.dwo elsewhere
  expect_refusal 'objects/known_counts.dwo .*missing.*--dwp' \
    create_llvm_prof --binary=split --profile=split.data --out=out.prof
  cp split elsewhere
  converts_right --binary=elsewhere/split --profile=split.data
  llvm-dwp-19 elsewhere/*.dwo -o package
  converts_right --binary=split --profile=split.data --dwp=package
  mv package split.dwp
  converts_right --binary=split --profile=split.data
done

echo 'stripped'
id=$(readelf -n gcc5 | sed -n 's/.*Build ID: //p')
objcopy --only-keep-debug --compress-debug-sections gcc5 symbols
strip gcc5 -o stripped
expect_refusal "no debug info.*$id.*--debug_binary" \
  create_llvm_prof --binary=stripped --profile=gcc5.data --out=out.prof
converts_right --binary=stripped --profile=gcc5.data --debug_binary=symbols
expect_refusal 'not the debug file' \
  create_llvm_prof --binary=stripped --profile=gcc5.data --debug_binary=gcc4 --out=out.prof
mkdir -p "debug/.build-id/${id:0:2}"
cp symbols "debug/.build-id/${id:0:2}/${id:2}.debug"
converts_right --binary=stripped --profile=gcc5.data --debug_dir=debug
objcopy --add-gnu-debuglink=symbols stripped linked
converts_right --binary=linked --profile=gcc5.data

for form in '' --dwarf-5; do
  cp gcc5 first
  cp gcc5 second
  dwz $form -m common.debug first second
  converts_right --binary=first --profile=gcc5.data
  rm common.debug
  expect_refusal 'dwz.*common.debug' \
    create_llvm_prof --binary=first --profile=gcc5.data --out=out.prof
done

echo 'names'
cp gcc5 renamed
ln -s gcc5 link
converts_right --binary=renamed --profile=gcc5.data
converts_right --binary=link --profile=gcc5.data
builds_right anonymous "${gcc[@]}" -Wl,--build-id=none
mv anonymous anonymous.unstripped
converts_right --binary=anonymous.unstripped --profile=anonymous.data
cp anonymous.unstripped copy
expect_refusal 'no samples in copy.*--profiled_binary_name' \
  create_llvm_prof --binary=copy --profile=anonymous.data --out=out.prof
converts_right --binary=copy --profile=anonymous.data --profiled_binary_name=anonymous

echo 'a program and its library'
"${gcc[@]}" -shared -fPIC -fno-semantic-interposition "$known" -o libknown.so
"${gcc[@]}" "$known_main" -L. -lknown -Wl,-rpath,"$PWD" -o host
record host
converts_right --binary=libknown.so --profile=host.data
expect_no_match out.prof '^main:'
converts_right --binary=host --binary=libknown.so --profile=host.data
expect_match out.prof '^main:'
