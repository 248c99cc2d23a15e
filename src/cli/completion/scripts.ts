/**
 * Both scripts ask `reverie __complete WORD...`, so that they never go out of date. Neither shell
 * evaluates the answer.
 */

const bash = `# Completion for reverie in bash.
_reverie() {
  local kind word rest current=$2
  [[ $current == = ]] && current=
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word rest; do COMPREPLY+=("$word"); done
  } < <(command reverie __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null </dev/null)
  case $kind in
    files | folders)
      compopt -o filenames 2>/dev/null
      [[ $kind == files ]] && kind=file || kind=directory
      while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -A $kind -- "$current")
      ;;
    *) [[ \${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null ;;
  esac
  return 0
}
complete -F _reverie reverie`;

const zsh = `#compdef reverie
# Completion for reverie in zsh. Load it after compinit, or keep it in fpath as _reverie.
_reverie() {
  local -a lines matches options
  lines=("\${(@f)$(command reverie __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null </dev/null)}")
  compset -P '*='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      matches=("\${(@)lines[2,-1]/$'\\t'/:}")
      [[ \${matches[1]%%:*} == *= ]] && options=(-S '')
      _describe reverie matches "\${options[@]}"
      ;;
    *) return 1 ;;
  esac
}
if [[ $funcstack[1] == _reverie ]]; then _reverie "$@"; else compdef _reverie reverie; fi`;

export const SCRIPTS = { bash, zsh };
