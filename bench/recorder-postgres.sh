#!/bin/bash
# Attaches record_branches to Debian's PostgreSQL under pgbench on loopback, and prints its summary
# and the failed transactions. Run it as root from the top of the build.
#
#   bench/recorder-postgres.sh [SECONDS]
set -euo pipefail
seconds=${1:-60}
PATH=$(pg_config --bindir):$PATH
export PGHOST=127.0.0.1 PGPORT=${PORT:-18432} PGUSER=postgres
recorder=$PWD/record_branches
work=$(mktemp -d)
chown postgres "$work"
cd "$work"
as_postgres() { setpriv --reuid=postgres --regid=postgres --init-groups "$@" >/dev/null; }
trap 'as_postgres pg_ctl -D data -m immediate stop; rm -rf "$work"' EXIT
as_postgres initdb --no-sync --auth=trust data
as_postgres pg_ctl -D data -l log -o "-h $PGHOST -k $work -c fsync=off" start
pgbench --quiet --initialize 2>/dev/null

pgbench --client=1 --time=$((seconds + 2)) | grep -E '^(tps|number of failed)' &
sleep 1
"$recorder" --pid="$(head -n 1 data/postmaster.pid)" --duration="$seconds"
wait
