_eks_token_names() {
    local -a names expl
    names=(${(f)"$(eks-token completions --names $1 2>/dev/null)"})
    _wanted names expl $1 compadd -a names
}

