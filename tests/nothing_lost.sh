#!/bin/bash
# No output replaces an input, no addition is lost or made twice, and users' text stays text.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need objcopy flock

cp "$known" "$known_main" "${known%.c}.h" .
"${gcc[@]}" -gsplit-dwarf -c known_counts.c known_counts_main.c
gcc known_counts.o known_counts_main.o -o app
objcopy --only-keep-debug app app.debug
objcopy --strip-debug app
record app
mkdir -p runs/threads
cp app.data runs/one.data
ln -s one.data runs/latest
converts_right --binary=app --profile=runs
mv out.prof app.prof

# spares FILE COMMAND...
spares() {
  cp "$1" saved
  expect_refusal 'would replace' "${@:2}"
  cmp "$1" saved
}
for file in app.debug known_counts.dwo runs/one.data runs/latest; do
  spares $file create_gcov --binary=app --profile=runs --gcov=$file
done
# shellcheck disable=SC2094
spares app.data create_fdata app --profile=- --out=app.data <app.data
spares known_counts.c profile_show --binary=app --html=known_counts.c app.prof
spares app.prof profile_show --json --out=app.prof --html=./app.prof app.data
echo app.data >list
spares list sample_merger --binary=app --profile=@list --out=./list
cp app.data copy.outline
spares copy.outline create_gcov --binary=app --profile=copy.outline --outline --out=copy
spares copy.outline create_llvm_prof --binary=app --profile=copy.outline --outline --out=copy
cp app.data copy.imports
spares copy.imports create_gcov --binary=app --profile=copy.imports --gcov_version=0x3430372a --out=copy
echo earlier | tee new.prof >new.prof.outline
ln new.prof hard
ln -s . here
for report in ./new.prof hard here/new.prof new.prof.outline; do
  spares new.prof profile_rebase --from=app --to=app --outline --out=new.prof --report=$report app.prof
done
spares new.prof create_llvm_prof --format=propeller --binary=app --profile=runs --out=new.prof \
  --propeller_symorder=hard
expect_refusal 'would replace' profile_rebase --from=app --to=app --out=- --report=/dev/stdout app.prof
cp app.data runs/threads/data
touch runs/threads/data.0
spares runs/threads/data.0 create_fdata app --profile=runs/threads --out=runs/threads/data.0
rm -r runs/threads
# An earlier profile in the directory is no input.
for _ in 1 2; do create_llvm_prof --binary=app --profile=runs --out=runs/app.prof; done
rm runs/app.prof

echo earlier >appended
profile_merger --out=/dev/fd/3 app.prof 3>>appended
cmp appended <(echo earlier && cat app.prof)

sample_merger --binary=app --out=runs/sum.txt app.data
sample_merger --binary=app --out=runs/sum.txt runs
convert --binary=app --profile=runs/sum.txt
expect_known_counts out.prof 2

mkdir sums
printf 'f:1:1\n 1: 1\n' | tee sums/total >sums/new
profile_merger --out=sums/total sums/total sums
expect_match sums/total '^f:2:2$'
profile_merger --out=sums/total sums 2>log
expect_match log 'lies in the input directory'
ln sums/total backup
profile_merger --out=sums/total sums/total sums/new 2>log
expect_match log 'other hard links'

# While the sum's lock is held, a run that reaches it through a link waits.
ln -s sums/total link
exec 4>sums/.total.lock
flock 4
profile_merger --out=link link sums/new 4>&- &
merger=$!
for _ in {1..200}; do
  grep -Eq -- "-> FLOCK .* $merger " /proc/locks && break
  sleep 0.02
done
printf 'f:100:100\n 1: 100\n' >sums/total
exec 4>&-
wait $merger
expect_match sums/total '^f:101:101$'

objcopy --redefine-sym often=$'off\n1 main 0' app.debug renamed.debug
expect_refusal 'cannot hold the symbol name' \
  create_fdata app -p app.data --debug_binary=renamed.debug -o no.fdata
printf 'f:1:1\n !CFGChecksum: 1\n' | sed 's/f:/\x1b[2Jf:/' >escape.1
sed 's/m: 1/m: 2/' escape.1 >escape.2
profile_merger --out=merged escape.1 escape.2 2>log
expect_match log '\[2Jf'
expect_no_match log $'\e'

mkfifo closed
# shellcheck disable=SC2094
exec 5<>closed 6>closed 5<&-
expect_refusal 'closed the pipe' bash -c 'profile_show app.prof >&6'
expect_refusal 'add --binary=FILE *$' create_gcov --profile=app.data
expect_refusal 'add --profile=FILE *$' create_fdata app --out=no.fdata
