# berth names the candidates, and fails where a file's name belongs.
function __berth_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    command berth --complete $words[2..] "$current" 2>/dev/null
    or __fish_complete_path "$current"
end
complete --command berth --no-files --arguments '(__berth_complete)'
