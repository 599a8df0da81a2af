#!/bin/bash
# Redis, for large.sh. It trains on redis-benchmark's own commands, and is timed on others.
# shellcheck source=bench/large/lib.sh
source "$(dirname "$0")/lib.sh"
socket=redis.socket
options=(--port 0 --unixsocket "$socket" --save '' --logfile /dev/null)

do_package() { echo redis; }
do_binary() { echo src/redis-server; }
do_configure() { :; }

client() { src/redis-cli -s "$socket" "$@"; }
load() { src/redis-benchmark -s "$socket" -q -c 8 "$@"; }
await_server() { await client ping; }

do_start() { src/redis-server "${options[@]}" --daemonize yes && await_server; }
do_stop() { client shutdown nosave && while [[ -e $socket ]]; do sleep 0.05; done; }

do_train() {
  load -P 16 -n 50000 -r 20000 -t set,get,incr,lpush,rpush,lpop,rpop,sadd,hset,spop,zadd,zpopmin,mset
  load -P 16 -n 5000 -t lrange_100
}

do_test() {
  local command n=__rand_int__
  for command in "setex session:$n 100 user:$n" "mget session:$n session:$n" "hincrby cart:$n item 2" \
    "hgetall cart:$n" "zincrby scores 3 player:$n" "zrank scores player:$n" "sadd tags tag:$n" \
    "sismember tags tag:$n" "rpush queue job:$n" 'lpop queue'; do
    # shellcheck disable=SC2086 # A command and its arguments.
    load -P 32 -n 40000 -r 5000 $command
  done
}

do_verify() {
  client flushall
  awk 'BEGIN { for (i = 0; i < 5000; i++) printf "zincrby z %d m%d\nhset h f%d %d\n", i, i % 97, i % 301, i
    print "zrange z 0 -1 withscores\nhvals h" }' | client | sort | cksum
}

do_optimize() {
  "$1" --binary=src/redis-server --start="$self start" --stop="$self stop" --train="$self train" \
    --test="$self test" --verify="$self verify"
}

build() { make distclean && make CFLAGS="$1" LDFLAGS="$1"; }
train() { do_start && do_train && do_stop; }
do_instrument() { with_instrumentation build train; }

do_time() {
  socket=${1##*.}.socket
  timed "$1" "${options[@]}" --unixsocket "$socket" &
  { await_server && do_test && do_stop; } >/dev/null
  wait $!
}

# Some tests have random names and numbers, so only the failures and the end can be compared.
do_suite() {
  { TERM=dumb ./runtest --clients 4 || true; } |
    sed -nE 's/^\[ok\]: (.*)/\1 passed/p; s/^\[err\]: (.*) in tests.*/\1 failed/p; /^\[exception\]|The End/p'
}

"do_$1" "${@:2}"
