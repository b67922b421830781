# Completion for bash. berth names the candidates, and fails where a file's name belongs.
_berth() {
  local candidates word words=() last=
  # bash splits a word at "=", ":" and "@". An address must be whole again, as berth may ask there.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $word == [:@]* || $last == *[:@] ]] && ((${#words[@]})); then
      words[${#words[@]} - 1]+=$word
    elif [[ $word != = ]]; then
      words+=("$word")
    fi
    last=$word
  done
  candidates=$("$1" --complete "${words[@]}" "$2" 2>/dev/null) || compopt -o default
  mapfile -t COMPREPLY < <(printf %s "$candidates" | cut -f1)
}
complete -F _berth berth
