# shellcheck shell=bash
# Bash completion for gemmsmith. It reads --help, so it knows whatever the installed program does.

_gemmsmith() {
  local program=${1/#\~/$HOME} current=$2 previous=$3 help words=''
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  else
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $current == -* ]]; then
      words=$(sed -n 's/^  \(-h,\)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")
    elif [[ $previous == --shapes || $previous == shapes ]]; then
      words=$(sed -n 's/.*built-in workload: //p' <<<"$help" | tr -d ,)
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if ((COMP_CWORD > 1)) && [[ $current != -* ]]; then
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
  fi
}

complete -o filenames -F _gemmsmith gemmsmith
