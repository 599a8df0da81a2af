# shellcheck shell=bash
# The programs that bench/quality.sh measures. For each NAME, fetch_NAME puts its Debian sources in
# the current directory, and describe_program sets how to build, train and time it.

# unpack PACKAGE: extracts a binary package here without installing it.
unpack() {
  apt-get download -qq "$1" 2>/dev/null
  dpkg-deb -x "$1"_*.deb .
}

# No binary package carries SQLite's source. A private list of apt sources needs no root.
fetch_sqlite() {
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/lists" -o APT::Sandbox::User="$(id -un)")
  mkdir -p lists/partial tree
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
    sort -u >sources.list
  "${apt[@]}" update
  "${apt[@]}" source --download-only sqlite3
  tar xf sqlite3_*.orig.tar.* -C tree --strip-components=1
  (cd tree && ./configure --disable-tcl && make sqlite3.c) >/dev/null
  cp tree/sqlite3.{c,h} .
}

fetch_duktape() {
  unpack duktape-dev
  cp usr/share/duktape/duk* .
}

fetch_json() {
  unpack nlohmann-json3-dev
}

# describe_program NAME SOURCE-DIRECTORY
# shellcheck disable=SC2034 # The caller reads these.
describe_program() {
  local here
  here=$(dirname "${BASH_SOURCE[0]}")
  case $1 in
    sqlite)
      language=c
      inputs=(-I"$2" "$2/sqlite3.c" "$here/sqlite_main.c" -lm)
      training=("$here/sqlite_train.sql") timing=("$here/sqlite_time.sql")
      ;;
    duktape)
      language=c
      inputs=(-I"$2" "$2/duktape.c" "$here/duktape_main.c" -lm)
      training=("$here/duktape_train.js") timing=("$here/duktape_time.js")
      ;;
    json)
      language=c++
      inputs=(-std=c++17 -DNDEBUG -I"$2/usr/include" "$here/json_main.cc")
      training=(orders) timing=(tree)
      ;;
    *) die "no program is named $1; choose from sqlite, duktape and json" ;;
  esac
}
