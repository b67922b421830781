# Completion for bash. berth names the candidates, and fails where a file's name belongs.
_berth() {
  local candidates word words=()
  # bash splits a word at "=" and ":", which makes "--color=" and "-H ssh://a" three words.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == [=:] || $word == //* ]] || words+=("$word")
  done
  candidates=$("$1" --complete "${words[@]}" "$2" 2>/dev/null) || compopt -o default
  mapfile -t COMPREPLY < <(printf %s "$candidates" | cut -f1)
}
complete -F _berth berth
