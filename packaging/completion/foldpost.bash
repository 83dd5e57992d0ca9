# shellcheck shell=bash
# Completion for bash. Each program says what may come next.
_foldpost() {
  local typed=${COMP_WORDS[COMP_CWORD]} word
  COMPREPLY=()
  while read -r word; do
    # Options come only after a dash, so that files are offered where a path is due.
    if [[ $word == "$typed"* && ($word != -* || $typed == -*) ]]; then COMPREPLY+=("$word"); fi
  done < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o default -F _foldpost foldpost foldpost-work foldpost-collect foldpost-client
