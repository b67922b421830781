#compdef berth
# berth names the candidates, and fails where a file's name belongs.
local listed
local -a candidates
listed=$(${words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null) || { _files; return }
candidates=(${${${(f)listed}%$'\t'}/$'\t'/:})
_describe berth candidates
