function __foldpost_next
    set -l typed (commandline -opc)
    set -l next ($typed[1] --complete $typed[2..] 2>/dev/null)
    string match -q -- '-*' (commandline -ct); or set next (string match -v -- '-*' $next)
    set -q next[1]; and printf '%s\n' $next; or __fish_complete_path (commandline -ct)
end
for program in foldpost foldpost-work foldpost-collect foldpost-client
    complete -c $program -f -a '(__foldpost_next)'
end
