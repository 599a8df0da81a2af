#!/bin/bash
# PostgreSQL, for large.sh. It trains on pgbench's transactions and on reports over their tables, and
# is timed on queries over other tables.
# shellcheck source=bench/large/lib.sh
source "$(dirname "$0")/lib.sh"
bin=$PWD/../installed/bin
data=$PWD/../data
export PGHOST=$data PGDATABASE=postgres

do_package() { echo postgresql-15; }
do_binary() { echo src/backend/postgres; }

do_configure() { ./configure --prefix="$(realpath ..)/installed" --without-readline --without-zlib; }

sql() { "$bin/psql" -XqAt -v ON_ERROR_STOP=1; }
serve() { exec "$1" -D "$PGHOST" -k "$PGHOST" -h '' -F -c autovacuum=off -c max_parallel_workers=0; }
await_server() { await "$bin/pg_isready"; }
do_stop() { "$bin/pg_ctl" -s -D "$PGHOST" stop; }
do_serve() { PGHOST=$2 serve "$1"; }

# Only the clients and the files of data are taken from the installation.
new_data() {
  if [[ ! -e $data.first ]]; then
    make install
    "$bin/initdb" -N -D "$data.first"
  fi
  rm -rf "$PGHOST" && cp -a "$data.first" "$PGHOST"
}

do_start() {
  new_data
  serve src/backend/postgres &>/dev/null &
  await_server
}

do_train() {
  "$bin/pgbench" -q -i -s 1
  "$bin/pgbench" -n -t 2000
  "$bin/pgbench" -n -t 10000 -S
  sql <<'END'
select bid, abalance / 100, count(*), avg(aid) from pgbench_accounts group by 1, 2 order by 3, 2 limit 5;
select tid, sum(delta), max(a.filler) from pgbench_history join pgbench_accounts a using (aid) group by 1;
END
}

do_test() {
  awk 'BEGIN {
    print "create temp table page (id int primary key, site int, title text, views numeric);"
    print "insert into page select n, n % 97, md5(n::text), n % 1009 from generate_series(1, 40000) n;"
    print "create index on page (site, views); analyze page;"
    for (i = 1; i <= 2500; i++) {
      print "select p.title, q.views from page p join page q on q.id = p.site + 1 where p.id =", i * 13 ";"
      print "update page set views = views + 1 where id =", i * 7 ";"
      print "select id from page where site =", i % 97, "order by views desc, id limit 3;"
    }
    print "select site, sum(views), min(title) from page group by 1 order by 1;" }' | sql
}

do_optimize() {
  "$1" --binary=src/backend/postgres --start="$self start" --stop="$self stop" --train="$self train" \
    --test="$self test"
}

build() {
  local folder
  for folder in port common timezone backend; do make -C "src/$folder" clean; done
  for folder in port common backend; do make -C "src/$folder" PROFILE="$1"; done
}
train() { do_start && do_train && do_stop; }
do_instrument() { do_configure && with_instrumentation build train; }

do_time() {
  PGHOST=$data.${1##*.}
  new_data
  timed "$self" serve "$1" "$PGHOST" &
  { await_server && do_test && do_stop; } >/dev/null
  wait $!
}

do_suite() { { make check || true; } | sed -nE 's/^(test)? +([a-z0-9_]+) +\.\.\. (ok|FAILED).*/\2 \3/p'; }

"do_$1" "${@:2}"
