#!/bin/bash
# Runs fdo_optimize on five unchanged projects from Debian, one for each build system, and prints
# its reports. Run it from the top of the build. A second run skips the projects that are done.
#
#   bench/optimize_projects.sh DIR [FLAG...]     the flags are for fdo_optimize
#
# PROJECTS chooses among bzip2 cjson serd libyaml xml_rs. They need libtool and cargo.
set -euo pipefail
tools=$PWD
# shellcheck source=bench/quality/programs.sh
source "$(dirname "$0")/quality/programs.sh"
mkdir -p "${1:?usage: optimize_projects.sh DIR [FLAG...]}"
work=$(cd "$1" && pwd)

# inputs RECORDS HEAD TRAINING-FORMAT TEST-FORMAT TAIL: writes ../train and ../test. Each format
# takes two numbers.
inputs() {
  local name format=$3
  for name in train test; do
    awk -v n="$1" -v head="$2" -v format="$format" -v tail="$5" 'BEGIN { printf "%s", head
      for (i = 0; i < n; i++) printf format, i, int(rand() * 1e6); print tail }' >"../$name"
    format=$4
  done
}

# Each prepare_NAME leaves the project in tree/, as its user would have it. `describe` says how to
# run it on an input.
prepare_bzip2() {
  unpack_source bzip2 --strip-components=1
  cat tree/{manual.html,sample1.ref,*.c} >train
  cat tree/{manual.xml,sample2.ref,manual.pdf} >./test
}

prepare_cjson() {
  unpack_source cjson --strip-components=1
  cd tree
  CC=clang-19 cmake -B build -DCMAKE_BUILD_TYPE=Release -DENABLE_CJSON_TEST=OFF
  cmake --build build
  cc fuzzing/afl.c -Lbuild -lcjson -Wl,-rpath,"$PWD/build" -o ../reprint
  inputs 60000 'bf[' '{"id": %d, "customer": "customer number %d", "paid": true},\n' \
    '{"path": ["usr", "share\\\\t%d"], "owner": {"name": "user %d", "group": null}},\n' '0]'
}

prepare_serd() {
  unpack_source serd --strip-components=1
  cd tree
  meson setup build --buildtype=release -Dtests=disabled -Ddocs=disabled
  inputs 30000 '@prefix : <urn:example:> .\n' ':order%d :total %d ; :state "paid" .\n' \
    '<urn:page:%d> :links [ :title "page %d"@en ] .\n' ''
}

prepare_libyaml() {
  unpack_source libyaml --strip-components=1
  cd tree
  autoreconf --install
  ./configure --disable-static
  inputs 25000 '' '- id: %d\n  customer: customer number %d\n' \
    'page%d:\n  links: ["page %d", {kind: plain}]\n' ''
}

prepare_xml_rs() {
  for crate in xml-rs doc-comment lazy-static; do unpack "librust-$crate-dev"; done
  mv usr/share/cargo/registry/xml-rs-* tree
  mkdir -p .cargo
  printf '%s\n' 'source.crates-io.replace-with = "debian"' \
    'source.debian.directory = "usr/share/cargo/registry"' >.cargo/config.toml
  cd tree
  inputs 20000 '<all>' '<order id="%d"><total>%d</total></order>\n' \
    '<page><!-- %d --><link to="page %d"/>some &amp; more</page>\n' '</all>'
}

describe() {
  case $1 in
    bzip2) binary=bzip2 command='./bzip2 -c INPUT' ;;
    cjson) binary=build/libcjson.so command='../reprint INPUT yes' ;;
    serd) binary=build/libserd-0.so command='build/serdi -i turtle -o turtle INPUT' ;;
    libyaml) binary=src/.libs/libyaml.so command='tests/run-parser-test-suite INPUT' ;;
    xml_rs) binary=target/release/xml-analyze command='target/release/xml-analyze INPUT' ;;
  esac
}

for project in ${PROJECTS:-bzip2 cjson serd libyaml xml_rs}; do
  mkdir -p "$work/$project" && cd "$work/$project"
  [[ -e prepared ]] || ("prepare_$project") >prepare.log
  touch prepared
  describe "$project"
  [[ -s report ]] || (cd tree && "$tools/fdo_optimize" --binary="$binary" \
    --train="${command/INPUT/../train}" --test="${command/INPUT/../test}" "${@:2}") >report
  echo "== $project"
  cat report
done
