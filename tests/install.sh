#!/bin/bash
# `make install` gives every tool, with a man page and completion.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

env -u MAKEFLAGS make -C "$build_dir" -s install DESTDIR="$PWD/root" bindir=/bin datadir=/share \
  docdir=/share/doc/fdo-tools mandir=/man >/dev/null
for tool in create_fdata create_gcda create_gcov create_llvm_prof dump_gcov profile_diff profile_merger \
  fdo_cc fdo_optimize profile_rebase profile_show record_branches sample_merger; do
  root/bin/$tool --help >help
  expect_equal "$(head -n 1 help)" Example: "the start of $tool --help"
  expect_match "root/man/man1/$tool.1" "^$tool \\\\- [a-z]"
  [[ -e root/share/bash-completion/completions/$tool ]] || fail "$tool has no completion"
done
expect_match root/share/doc/fdo-tools/NEWS "^Version $(create_gcov --version | awk '{ print $NF }')\$"
expect_match root/share/cmake/FdoTools/FdoToolsConfig.cmake fdo_use_profile
[[ -e root/lib/fdo-tools/fdo_intercept.so ]] || fail "fdo_optimize's library is missing"
expect_match root/man/man1/create_gcov.1 '^\.B .*-binary=VALUE$'

# shellcheck source=scripts/completion.bash
. root/share/bash-completion/completions/create_gcov
_fdo_tools create_gcov --bin
expect_equal "${COMPREPLY[*]}" --binary= 'the completion of --bin'
