#!/bin/bash
# create_gcda finds its way through a build of several directories, and refuses notes and counters
# that are not its to use.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
need gcc-11 gcc-12 gcov-12 record_branches
read -ra train < <(create_gcda --print_flags=train)
read -ra use < <(create_gcda --print_flags=use)

# Two files of one name have a static function of one name, and one of them is in a library.
mkdir -p src/{a,b} 'obj/a dir' obj/b
for part in a b; do
  cat >src/$part/util.c <<END
static volatile int sink;
__attribute__((noinline)) static void Step(int i) {
  if (i % 10 == 0)
    sink = 1; // rare
}
void Run_$part(int n) {
  for (int i = 0; i < n; ++i) Step(i);
}
END
done
cat >src/main.c <<'END'
void Unused(void) {}
void Run_a(int), Run_b(int);
int main() { Run_a(100); Run_b(700); }
END

compile() {
  gcc-12 -O2 "$@" -c src/a/util.c -o 'obj/a dir/util.o'
  gcc-12 -O2 "$@" -fPIC -c src/b/util.c -o "$PWD/obj/b/util.o"
  gcc-12 -O2 "$@" -c src/main.c -o obj/main.o
}
convert() { create_gcda --binary=app --binary=libb.so --profile=perf.data "$@"; }
rare_count() { gcov-12 -t "$1" | awk -F: '/rare/ { print $1 + 0 }'; }
state() { find obj -type f -name '*gcda*' -exec cksum {} + | sort; }

compile "${train[@]}"
gcc-12 -shared obj/b/util.o -o libb.so
gcc-12 obj/main.o 'obj/a dir/util.o' "$PWD/libb.so" -o app
record_branches --every_branch --out=perf.data -- ./app 2>record.err
convert obj 2>convert.err
expect_match convert.err 'wrote the counters of 3 objects'
expect_no_match convert.err warning
# Counts are scaled by 64.
expect_equal "$(rare_count 'obj/a dir/util.o') $(rare_count obj/b/util.o)" '640 4480' "gcov's counts"
before=$(state)
convert --jobs=1 obj obj/main.gcno 2>convert.err
expect_equal "$(state)" "$before" 'the counters from one thread'

convert 'obj/a dir' 2>convert.err
expect_match convert.err 'warning: .*functions that have no notes'
convert obj 2>convert.err

# refuse PATTERN ARGUMENT...: and no file of counters changes.
refuse() {
  local files
  files=$(state)
  expect_refusal "$1" convert "${@:2}"
  expect_equal "$(state)" "$files" 'the counters after a refusal'
}
refuse 'name the directories'
refuse 'src: holds no .gcno file' src
refuse 'nowhere: no such' nowhere
expect_refusal 'takes train or use' create_gcda --print_flags=test
cp -r obj saved
restore() { rm -rf obj && cp -r saved obj; }

gcc-11 -O2 "${train[@]}" -c src/main.c -o obj/other.o
refuse 'obj/other.gcno: .*GCC 11 wrote them, and GCC 12 built' obj
restore

sed -i.old '1s/^/\n\n\n/' src/a/util.c
gcc-12 -O2 "${train[@]}" -c src/a/util.c -o 'obj/a dir/util.o'
refuse 'a dir/util.gcno: these notes are from another build' obj
mv src/a/util.c.old src/a/util.c
restore

rm obj/b/*.profile
refuse "b/util.gcno: GCC's dump .* is not beside them" obj
restore

truncate -s -30 obj/main.gcno
refuse 'obj/main.gcno: ' obj
restore

# Cut between two functions, the notes are well-formed. A function's name is 24 bytes into it.
second=$(grep -abo Unused obj/main.gcno | cut -d: -f1)
truncate -s $((second - 24)) obj/main.gcno
refuse 'obj/main.gcno: these notes have 1 function and .* has 2' obj
restore

truncate -s 1000 obj/main.*.profile
refuse 'obj/main.gcno: .* cut off' obj
restore

# The last file cannot be written, so the others stay too.
rm obj/main.gcda obj/b/util.gcda && mkdir obj/main.gcda
refuse 'obj/main.gcda' obj
restore

gcc-12 -O2 -fprofile-generate -c src/main.c -o obj/main.o
gcc-12 -fprofile-generate obj/main.o 'obj/a dir/util.o' "$PWD/libb.so" -o counting
./counting 2>counting.err
cp saved/main.gcno obj
refuse 'obj/main.gcda: holds counters that create_gcda did not write' obj
convert --force obj 2>convert.err
expect_equal "$(state)" "$before" 'the counters after --force'

# GCC looks for an object's counters by another name if its path was relative.
find obj -name '*.gcda' -delete
convert --out=counters obj 2>convert.err
expect_equal "$(state)" '' 'the counters beside the notes'
compile "${use[@]}" -fprofile-use=counters -Werror=missing-profile -Werror=coverage-mismatch
