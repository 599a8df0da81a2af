#!/bin/bash
# The pages of profile_show and profile_diff, in headless Chromium.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need chromium node gcc record_branches

mkdir src
{
  printf 'volatile int sink; void leaf(int n) {\n'
  printf '  sink = n;  // </script><!-- <img src=x onerror=alert(2)> \xff\n}\nvoid work(void) {\n'
  printf '  sink += %d;\n' {1..100}
  printf '  leaf(1);\n}\nint main(void) {\n  work();\n  leaf(2);\n}\n'
} >src/app.c
gcc -g src/app.c -o app

# The totals add up to 1000. Most of the functions only make the list long.
{
  printf 'main:100:1\n 1: 30 work:5 puts:2\n 2: 70 leaf:70\n'
  printf 'work:600:5\n'
  printf ' %d: 1\n' {1..49} {51..100}
  printf ' 50: 101\n 101: leaf:400\n  1: 400\n'
  printf 'leaf:100:70\n 1: 100\n_ZN3BoxIlE3putEi:150:9\n 1: 150\n__proto__:5:0\n 1: 5\n'
  printf '%s:5:0\n 1: 5\n' "</script><img/src=x/onerror=alert(1)>\"'&amp;%zz#"
  printf 'small%d:1:0\n 1: 1\n' {1..40}
} >app.prof
printf '%s:%d:1\n 1: %d\n' leaf 200 200 retired 700 700 main 600 600 work 400 400 \
  _ZN3BoxIlE3putEi 100 100 >old.prof
printf '[%s]:%d:1\n 1: %d\n' main 10 10 'main:3 @ f' 40 40 'main:3 @ f:2 @ f' 20 20 'g:1 @ f' 30 30 \
  >contexts.prof

profile_show --html=app.html --binary=app app.prof
profile_show --html=bare.html app.prof
profile_show --html=contexts.html contexts.prof
profile_diff --html=diff.html --binary=app old.prof app.prof >overlap
expect_equal "$(cat overlap)" "$(profile_diff old.prof app.prof)" "the overlap beside a page"
profile_merger --out=old.md5 --use_md5 old.prof
profile_diff --html=hashed.html old.md5 app.prof
expect_refusal 'would replace the input' profile_diff --html=old.prof old.prof app.prof
expect_refusal 'name the page' profile_diff --binary=app old.prof app.prof
rm -r src
profile_show --html=moved.html --binary=app app.prof

# Each name is hotter than the one before it.
count=0
for name in load _Z4loadv _Z8load_allv _ZN2io4loadEv _Z4nameB5cxx11v _Z4sortISt4lessIvEEvv \
  _ZNKSt4lessIJEE3getEv _ZN3BoxIiE3putEi _ZN3BoxIlE3putEi _ZN3BoxIlEC1Ev _ZN3BoxIlEC2Ev \
  _ZZ4mainENKUliE_clEi _ZN12_GLOBAL__N_16hiddenEv _ZlsIcEvR3BoxIT_E _ZN3BoxIlEcvmEv _ZN3BoxIlEixEi \
  _Z4pickIiEDTcl1gfp_EET_ _Z4coldv.part.0 _Z7handlerIiEPFvT_Ev _Z4lessIiEDTltfp_fp_ET_ \
  _ZZNK1A1fEvENKUlvE_clEv _ZN3BoxIiE4keepIcEEvc _ZN3BoxIiE4keepIsEEvs; do
  printf '%s:%d:1\n 1: %d\n' $name $((100 + ++count)) $((100 + count))
done >names.prof
profile_show --html=names.html names.prof

# Of target's 1000 counts, 100 are inlined in `inliner`. The others come from 90 calls.
{
  printf 'target:900:90\n 1: 900\ninliner:101:1\n 1: 1\n 2: target:100\n  1: 100\n'
  printf '%s:1:1\n 1: 1 target:%d\n' often 60 sometimes 25 seldom 5
  printf 'filler%d:3:0\n 1: 3\n' {1..332}
} >calls.prof
profile_show --html=calls.html calls.prof

# GCC inlines Mix, and create_gcov repeats inlined code for GCC's sake.
cat >inlined.c <<'END'
volatile int sink;
static inline __attribute__((always_inline)) void Mix(int n) {
  sink += n;
  sink ^= 3;
}
static inline __attribute__((always_inline)) void Round(int n) {
  Mix(n);
  sink *= 5;
}
__attribute__((noinline)) void First(int n) { Round(n); }
__attribute__((noinline)) void Second(int n) { Mix(n); }
int main(int argc, char** argv) {
  for (int i = 0; i < 300; ++i) First(i);
  for (int i = 0; i < 200 * argc; ++i) Second(i);
}
END
gcc -O2 -g inlined.c -o inlined
record_branches --every_branch --out=one.data -- ./inlined
record_branches --every_branch --out=three.data -- ./inlined 2 3
for run in one three; do create_gcov --binary=inlined --profile=$run.data --gcov=$run.afdo; done
profile_show --binary=inlined --html=one.html --out=one.txt one.afdo
profile_diff --compare_function --html=three.html one.afdo three.afdo >three.txt
profile_show --top=0 app.prof >app.txt
profile_show contexts.prof >contexts.txt
profile_diff --compare_function --top=0 old.prof app.prof >diff.txt

timeout 300 node "$source_dir/tests/browser/page_test.js"
