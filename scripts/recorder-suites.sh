#!/bin/bash
# Runs real test suites alone, started by record_branches and with it attached, at a high rate, and
# requires the same results. Run it from the top of the build.
#
#   scripts/recorder-suites.sh DIRECTORY [SUITE...]
#
# Results are kept in DIRECTORY, and a run that is there is not repeated. It needs Debian's
# libpython3.11-testsuite, golang-go and a JDK. FLAGS replaces the recorder's flags, and WAYS chooses
# among "alone started attached".
set -euo pipefail
export LC_ALL=C.UTF-8
recorder=$PWD/record_branches
mkdir -p "${1:?usage: $0 DIRECTORY [SUITE...]}"
cd "$1"
shift
(($#)) || set -- test_os test_signal test_subprocess test_threading test_socket go-os/signal go-sync javac
read -ra flags <<<"${FLAGS:---overhead=200 --max_pause=2}"

# Sets `command`, and defines `outcomes`, which reduces its output to what has to be the same.
prepare() {
  case $1 in
    test_*)
      # VSOCK leads out of a virtual machine, where nobody answers.
      # On a kernel without UDP-Lite, the number of its errors varies from run to run.
      command=(/usr/bin/python3 -m test -v -i '*VSOCK*' -i '*UDPLITE*' "$1")
      outcomes() { grep -aE '^(FAIL|ERROR): |^(OK|FAILED)( \(|$)|^Ran [0-9]+' | sed 's/ in [0-9.]*s$//'; }
      ;;
    go-*)
      [[ -x $name.test ]] || go test -c -o "$name.test" "${1#go-}"
      command=("$PWD/$name.test" -test.v -test.short)
      # TestNohup may end before its parts have reported, so only its own result counts.
      outcomes() { sed -nE '/TestNohup\//d; s/^ *--- ([A-Z]+: [^ ]+).*/\1/p' | sort; }
      ;;
    javac)
      for ((i = 0; i < 300; ++i)); do
        echo "class C$i { static long f(java.util.List<String> words) {
          return words.stream().map(w -> w + $i).filter(w -> w.length() > 3).count(); } }"
      done >Many.java
      command=(sh -c 'rm -rf classes && javac -d classes Many.java && md5sum classes/*')
      outcomes() { cat; }
      ;;
  esac
}

# run_suite WAY COMMAND... A job in the background would start with SIGINT ignored.
run_suite() {
  local record=("$recorder" "${flags[@]}" --out="$PWD/$run.data")
  case $1 in
    alone) env --default-signal "${@:2}" ;;
    started)
      env --default-signal "${record[@]}" -- sh -c 'exec "$@" 2>&1' sh "${@:2}" 2>"$run.said"
      ;;
    attached)
      env --default-signal "${@:2}" &
      "${record[@]}" --pid=$! 2>"$run.said"
      wait $!
      ;;
  esac
}

status=0
for suite; do
  name=${suite//\//-}
  prepare "$suite"
  for way in ${WAYS:-alone started attached}; do
    run=$name.$way
    if [[ ! -e $run ]]; then
      ended=0
      run_suite "$way" "${command[@]}" </dev/null >"$run.log" 2>&1 || ended=$?
      { outcomes <"$run.log" && echo "status $ended"; } >"$run.part"
      mv "$run.part" "$run"
    fi
    [[ $way == alone ]] && continue
    verdict=same
    diff "$name.alone" "$run" || { verdict=DIFFERENT && status=1; }
    echo "$suite, $way: $verdict, $(grep -o '[0-9]* samples* for' "$run.said" | cut -d' ' -f1) samples"
  done
done
exit $status
