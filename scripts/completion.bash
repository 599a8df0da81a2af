# shellcheck shell=bash
# bash completion for fdo-tools. Flags come from the tool's --help; anything else is a file.

_fdo_tools() {
  [[ $2 == -* ]] || return 0
  local flags
  flags=$("$1" --help 2>/dev/null | sed -En 's/^  (--[a-z0-9_]+=?).*/\1/p')
  mapfile -t COMPREPLY < <(compgen -W "$flags --help --version" -- "$2")
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
}

complete -o default -F _fdo_tools create_fdata create_gcda create_gcov create_llvm_prof dump_gcov \
  profile_diff profile_merger profile_rebase profile_show record_branches sample_merger \
  generate_propeller_profiles
