# Goes before a command, and notes on standard error how the stages of its pipes end, as "\0thimble-pipe PLACE CODES\0".
# `pipefail` would not do: it changes what `&&` and `if` decide, and a SIGPIPE hides a crash to its left.
exec {thimble_notes}>&2
thimble_note() {
  if (($# > 2)) && [[ ${*:2} == *[1-9]* ]]; then printf '\0thimble-pipe %s\0' "$*" >&"$thimble_notes"; fi
}
# A subshell inherits the trap that runs before each command, but not the one that runs at the end.
thimble_step() {
  thimble_note inner "$@"
  if ((BASHPID != thimble_shell)); then
    thimble_shell=$BASHPID
    trap 'thimble_note inner "${PIPESTATUS[@]}"' EXIT
  fi
}
thimble_shell=$BASHPID
trap 'thimble_note last "${PIPESTATUS[@]}"' EXIT
set -o functrace
trap 'thimble_step "${PIPESTATUS[@]}"' DEBUG RETURN
