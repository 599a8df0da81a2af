#!/bin/bash
# Times create_gcov and fdo_cc on a generated program with so many objects, all of whose code runs.
# Usage: bench/objects.sh OBJECTS     CC names a GCC; default: gcc
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
objects=${1:?usage: bench/objects.sh OBJECTS}
cc=${CC:-gcc}
cd "$work"

awk -v objects="$objects" 'BEGIN {
  for (i = 0; i < objects; i++) {
    file = "part" i ".c"
    print "static __attribute__((noinline)) int Step(int x) { return x % 7 ? x * 3 +", i ": x / 5; }" >file
    print "int Part" i "(int x) { for (int n = 0; n < 20; n++) x = Step(x + n) & 1023; return x; }" >file
    close(file)
    print "int Part" i "(int);" >"main.c"
    calls = calls "x = Part" i "(x);\n"
  }
  print "int main(void) { int x = 1; for (int n = 0; n < 3; n++) {\n" calls "} return x < 0; }" >"main.c"
}'
printf '%s\n' ./*.c | xargs -P"$(nproc)" -n50 "$tools/fdo_cc" "$cc" -O2 -c
"$cc" ./*.o -o app
"$tools/record_branches" --every_branch -- ./app 2>/dev/null

for ((round = 0; round < 5; ++round)); do
  measure convert "$tools/create_gcov" --binary=app --gcov=app.afdo
  measure compile "$tools/fdo_cc" --profile=app.afdo "$cc" -O2 -c part0.c
  measure link "$tools/fdo_cc" --profile=app.afdo "$cc" ./*.o -o app.new
  measure plain_link "$cc" ./*.o -o app.new
done
echo "$objects objects"
for name in convert compile link plain_link; do
  echo "$name: $(seconds $name) s, $(megabytes $name) MB"
done
