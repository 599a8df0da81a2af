#!/bin/bash
# fdo_cc on C++: counts follow a renamed namespace, and the flags of modules break nothing.
# COMPILERS names other C++ compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/launch_lib.sh
. "$source_dir/tests/launch_lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-12 clang++-19}"
need "${compilers[@]}" record_branches ld.lld
gcc -O2 -c "$programs/marks.c"
cp "$programs/../launch_shapes.cc" shapes.cc

for cc in "${compilers[@]}"; do
  fdo_cc "$cc" -O2 -DVERSION=v1 shapes.cc marks.o -o app
  make_profile app.prof ./app
  expect_equal "$(marks app.prof shapes.cc -DVERSION=version2)" 'Other=270 Tenth=30' "$cc, renamed"
  fdo_cc --profile=app.prof --fail_under=95 "$cc" -O2 shapes.o marks.o -o app 2>link.err
  expect_applied 95 app link.err
  expect_equal "$(./app)" $((290 * 290)) "$cc, the result"

  if [[ $cc == *clang* ]]; then
    # The bitcode is in two modules, or inside an ELF object, or made by a process of its own.
    for flags in '-flto=thin -fwhole-program-vtables -fsplit-lto-unit -fvisibility=hidden' \
      '-flto -ffat-lto-objects' '-flto=thin -save-temps -fno-integrated-cc1'; do
      # shellcheck disable=SC2086 # Several flags.
      fdo_cc --profile=app.prof "$cc" -O2 -DVERSION=v1 $flags -fuse-ld=lld shapes.cc marks.o -o app 2>link.err
      expect_applied 95 app link.err
      expect_no_match link.err warning
      expect_equal "$(./app)" $((290 * 290)) "$cc $flags, the result"
    done
    continue
  fi
  # As CMake gives them to every C++20 source under Ninja.
  echo 'answer answer.gcm' >modules.map
  modules=(-std=c++20 -fmodules-ts -fmodule-mapper=modules.map -MD -x c++)
  if (($("$cc" -dumpversion | cut -d. -f1) >= 14)); then modules+=(-fdeps-format=p1689r5); fi
  printf '%s\n' 'export module answer;' 'export int Answer(int n) { return n > 3 ? n * 7 : 0; }' >answer.cc
  printf '%s\n' 'import answer;' 'int main() { return Answer(6); }' >ask.cc
  for source in answer ask; do
    fdo_cc --profile=app.prof "$cc" -O2 -Werror "${modules[@]}" -c $source.cc -o $source.o 2>compile.err
    expect_equal "$(<compile.err)" '' "$cc, the messages for $source.cc"
  done
  "$cc" answer.o ask.o -o ask
  expect_equal "$(./ask || echo $?)" 42 "$cc, modules"
done
