# shellcheck shell=bash
# The programs that bench/quality.sh measures. For each NAME, fetch_NAME puts its Debian sources in
# the current directory, and describe_program sets how to build, train and time it.
# shellcheck disable=SC2034 # The caller reads what this file sets.

# The converters are developed on the first half only, so the second shows what others can expect.
tuning_programs=(sqlite duktape pugixml bzip2)
held_out_programs=(lua tcc json cmark)

# debian APT-GET-ARGUMENT...: runs apt-get on the release $suite. A private list needs no root.
debian() {
  local index=$PWD/../apt-${suite:?}
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$index/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$index/lists" -o "Dir::Cache=$index/lists" -o Dir::State::Status=/dev/null
    -o APT::Sandbox::User="$(id -un)")
  if [[ ! -e $index/updated ]]; then
    mkdir -p "$index/lists/partial"
    # shellcheck disable=SC2016 # apt expands this.
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u |
      sed "s|.*|deb & $suite main\ndeb-src & $suite main|" >"$index/sources.list"
    "${apt[@]}" update && touch "$index/updated"
  fi
  "${apt[@]}" "$@" >/dev/null
}

# unpack PACKAGE: extracts a binary package here without installing it.
unpack() {
  debian download "$1"
  dpkg-deb -x "$1"_*.deb .
}

# unpack_source PACKAGE TAR-FLAG...: extracts its upstream source into tree/.
unpack_source() {
  mkdir -p tree
  debian source --download-only "$1"
  tar xf "$1"_*.orig.tar.*[z2] -C tree "${@:2}"
}

fetch_sqlite() {
  unpack_source sqlite3 --strip-components=1
  (cd tree && ./configure --disable-tcl && make sqlite3.c) >/dev/null
  cp tree/sqlite3.{c,h} .
}

fetch_duktape() {
  unpack duktape-dev
  cp usr/share/duktape/duk* .
}

fetch_pugixml() { unpack_source pugixml --strip-components=1; }

fetch_bzip2() {
  unpack_source bzip2 --strip-components=1
  cat tree/{manual.html,sample1.ref,*.c} >train.bin
  cat tree/{manual.xml,sample2.ref,CHANGES,manual.pdf} >time.bin
}

fetch_lua() {
  unpack_source lua5.4 --strip-components=1
  rm tree/src/{lua,luac}.c
}

fetch_tcc() {
  unpack_source tcc
  (cd tree && ./configure) >/dev/null
  unpack duktape-dev
}

fetch_json() { unpack nlohmann-json3-dev; }

# The three headers are those that CMake would write.
fetch_cmark() {
  unpack_source cmark --strip-components=1
  rm tree/src/main.c
  sed 's/#cmakedefine/#define/' tree/src/config.h.in >config.h
  sed 's/@[A-Z_]*@/0/g' tree/src/cmark_version.h.in >cmark_version.h
  echo '#define CMARK_EXPORT' >cmark_export.h
  cat tree/{changelog.txt,README.md,bench/samples/*.md} >time.md
}

# Not one of the eight. It is for the variants that need two releases, which cmark and tcc lack.
fetch_expat() {
  unpack_source expat --strip-components=1
  [[ ! -d tree/expat ]] || mv tree/expat/* tree
  printf '#define %s\n' 'XML_GE 1' XML_DTD XML_NS 'XML_CONTEXT_BYTES 1024' 'BYTEORDER 1234' \
    XML_DEV_URANDOM >expat_config.h
}

# describe_program NAME SOURCE-DIRECTORY
# Each program runs as "PROGRAM INPUT REPEATS". `repeats` makes a run take some tenths of a second.
describe_program() {
  local here tree=$2/tree
  here=$(dirname "${BASH_SOURCE[0]}")
  language=c lto=false
  # Where Debian no longer serves the release before, a later one stands in for it.
  case $1 in pugixml) other_suite=trixie ;; *) other_suite=bullseye ;; esac
  case $1 in
    sqlite)
      flags=(-I"$2" -DSQLITE_ENABLE_JSON1) sources=("$2/sqlite3.c" "$here/sqlite_main.c")
      training=$here/sqlite_train.sql timing=$here/sqlite_time.sql repeats=1
      ;;
    duktape)
      flags=(-I"$2") sources=("$2/duktape.c" "$here/duktape_main.c")
      training=$here/duktape_train.js timing=$here/duktape_time.js repeats=2
      ;;
    pugixml)
      language=c++ lto=true
      flags=(-DNDEBUG -I"$tree/src") sources=("$tree/src/pugixml.cpp" "$here/pugixml_main.cc")
      training=shop timing=library repeats=4
      ;;
    bzip2)
      flags=(-I"$tree")
      sources=("$tree"/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
        "$here/bzip2_main.c")
      training=$2/train.bin timing=$2/time.bin repeats=3
      ;;
    lua)
      lto=true
      # By default Lua seeds its hashes and its sort from addresses and the clock.
      flags=(-I"$tree/src" -DLUA_USE_POSIX '-Dluai_makeseed(L)=1' '-Dl_randomizePivot()=1')
      sources=("$tree"/src/*.c "$here/lua_main.c")
      training=$here/lua_train.lua timing=$here/lua_time.lua repeats=2
      ;;
    tcc)
      flags=(-I"$tree" -DONE_SOURCE=0 -DTCC_TARGET_X86_64 -DTREE="\"$tree\"")
      sources=("$tree"/{libtcc,tcc{pp,gen,elf,asm,run},x86_64-{gen,link},i386-asm}.c
        "$here/tcc_main.c")
      training=$tree/tcc.c timing=$2/usr/share/duktape/duktape.c repeats=3
      ;;
    json)
      language=c++
      flags=(-std=c++17 -DNDEBUG -I"$2/usr/include") sources=("$here/json_main.cc")
      training=orders timing=tree repeats=2
      ;;
    cmark)
      flags=(-DNDEBUG -I"$2" -I"$tree/src") sources=("$tree"/src/*.c "$here/cmark_main.c")
      training=$tree/test/spec.txt timing=$2/time.md repeats=30
      ;;
    expat)
      flags=(-DNDEBUG -DHAVE_EXPAT_CONFIG_H -I"$2" -I"$tree/lib")
      sources=("$tree"/lib/xml{parse,role,tok}.c "$here/expat_main.c")
      training=$tree/doc/xmlwf.xml timing=$tree/doc/reference.html repeats=50
      ;;
    *) die "no program is named $1; choose from ${tuning_programs[*]} ${held_out_programs[*]}" ;;
  esac
}
