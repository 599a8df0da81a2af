#!/bin/bash
# The pages of profile_show and profile_diff, in headless Chromium.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need chromium node gcc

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

timeout 300 node "$source_dir/tests/browser/page_test.js"
