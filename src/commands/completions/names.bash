
_eks_token_with_names() {
    local pattern='--(profile|context)(=|[[:space:]]+)([^[:space:]]*)$' typed name
    if [[ ! ${COMP_LINE:0:COMP_POINT} =~ $pattern ]]; then
        _eks__token "$@"
        return
    fi
    typed=${BASH_REMATCH[3]}
    COMPREPLY=()
    while IFS= read -r name; do
        if [[ $name == "$typed"* ]]; then
            # Bash replaces only what follows the last colon, and a context is often an ARN.
            printf -v name %q "${name:${#typed}-${#2}}"
            COMPREPLY+=("$name")
        fi
    done < <(eks-token completions --names "${BASH_REMATCH[1]}" 2>/dev/null)
}
complete -F _eks_token_with_names -o bashdefault -o default eks-token
