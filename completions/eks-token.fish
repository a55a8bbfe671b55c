# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_eks_token_global_optspecs
    string join \n verbose h/help V/version
end

function __fish_eks_token_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_eks_token_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_eks_token_using_subcommand
    set -l cmd (__fish_eks_token_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c eks-token -n "__fish_eks_token_needs_command" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_needs_command" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_needs_command" -s V -l version -d 'Print version'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "setup" -d 'Sign in to IAM Identity Center, and add all your clusters'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "login" -d 'Sign in, or enter an MFA code'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "status" -d 'Show who you are signed in as, and for how long'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "doctor" -d 'Find out why kubectl cannot use a cluster'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "logout" -d 'Sign out, and remove the cached sessions and tokens'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "kubeconfig" -d 'Add or update clusters, or switch them from the AWS CLI'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "whoami" -d 'Ask AWS who you are, and show the ARN to grant access to'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "get" -d 'Print a token for a cluster. This is what kubectl runs'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "tunnel" -d 'Start, show or stop the tunnels to private clusters'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "cache" -d 'Show or remove cached tokens and sessions'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "verify" -d 'Check a token as a cluster would'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "man" -d 'Print the man page'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "eks" -d 'Stand in for `aws eks get-token` and `aws eks update-kubeconfig`'
complete -c eks-token -n "__fish_eks_token_needs_command" -f -a "token" -d 'Print a token, with the arguments of aws-iam-authenticator'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l sso-region -d 'The region of IAM Identity Center, which need not be that of your clusters' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l sso-session -d 'Use the portal and the sign-in of this [sso-session] in your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l from -d 'Take the choices from your team\'s YAML file. Options win over it. Several files add up' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l account -d 'Look only in these accounts. It takes commas, *, and a leading ! to leave one out' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l role-name -d 'Use only these roles. It takes commas, *, and a leading ! to leave one out' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l region -d 'Look only in this region. Repeat the option, or give a comma list, for more [default: all]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l alias -d 'Name the contexts with {cluster}, {account}, {account_name}, {region} and {role} [default: {account_name}/{cluster}@{role}]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l current-context -d 'Select this context, if there is no current one' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l write-profiles -d 'Also keep a profile for each account and role in your AWS config file, for the AWS CLI and Terraform' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l sign-in -d 'What the contexts do when your sign-in has ended: ask, auto or never. Use auto for k9s, Lens and IDEs' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l keyring -d 'Have the contexts encrypt their cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l print -d 'Print the choices that were last applied, as a file for --from, and do nothing else'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l prune -d 'Also remove the contexts and profiles that are gone or no longer asked for, and update their names'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l remove -d 'Remove the contexts, profiles and choices that setup wrote, or only those of a start URL or --from'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l use-device-code -d 'Sign in by confirming a code on any device, as a remote shell must'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l no-browser -d 'Print the sign-in address, and do not open it'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -l absolute -d 'Write the program\'s full path, for clients that lack the shell\'s PATH'
complete -c eks-token -n "__fish_eks_token_using_subcommand setup" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l context -d 'Take the identity from this kubeconfig context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l mfa-code -d 'The MFA code, in place of a prompt' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l use-device-code -d 'Sign in with a code on another device [default with no display]'
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l no-browser -d 'Print the sign-in address, and do not open it'
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -l if-needed -d 'Do nothing if you are still signed in'
complete -c eks-token -n "__fish_eks_token_using_subcommand login" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -s o -l output -d 'How to print the result' -r -f -a "text\t''
json\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l context -d 'Take the identity from this kubeconfig context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l short -d 'Print one line for a shell prompt: the role, the account and the time left'
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -l keyring -d 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]'
complete -c eks-token -n "__fish_eks_token_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -s i -l cluster-name -l cluster-id -d 'Check this cluster with the identity options, in place of a context' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -s o -l output -d 'How to print the result' -r -f -a "text\t''
json\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l context -d 'Take the identity from this kubeconfig context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l region -d 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -l all -d 'Check every context that is for EKS'
complete -c eks-token -n "__fish_eks_token_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l context -d 'Take the identity from this kubeconfig context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -l all -d 'Sign out of everything, as with no option'
complete -c eks-token -n "__fish_eks_token_using_subcommand logout" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -f -a "add" -d 'Look clusters up in EKS, and write their entries'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -f -a "sync" -d 'Bring each cluster\'s address and certificate authority up to date'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -f -a "convert" -d 'Switch entries from the AWS CLI or aws-iam-authenticator to eks-token'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and not __fish_seen_subcommand_from add sync convert revert" -f -a "revert" -d 'Switch converted entries back'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l cluster-name -d 'The cluster to add' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l alias -d 'The context\'s name. It may hold {profile}, {cluster}, {region} and {account} [default: the cluster\'s ARN]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -s n -l namespace -d 'The context\'s default namespace' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l proxy-url -d 'The proxy through which clients reach the cluster' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l tls-server-name -d 'The name that clients expect in the API server\'s certificate' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l profile -d 'The AWS profile. With --all, repeat it for more' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l region -d 'The AWS region, a comma list of regions, or all' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l audience -d 'The audience to ask the token\'s issuer for [default: sts.amazonaws.com]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -s s -l session-name -d 'The session name for each --role-arn [default: EKSGetTokenAuth]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -s e -l external-id -d 'The external id for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l duration -d 'How long the last role\'s session lasts, from 900 to 43200' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l source-identity -d 'The source identity for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l tag -d 'A session tag for the last role. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l transitive-tag -d 'A --tag that passes on to roles assumed later. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l mfa-command -d 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l mfa-session -d 'Ask for one code in this time, such as 12h' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l endpoint-url -d 'Send this command\'s own calls here. Tokens still name the public STS host' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l forward-session-name -d 'Give each --role-arn the name of the session that assumes it' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l sign-in -d 'When your sign-in has ended: ask, auto or never' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l reuse-helper -d 'Run a slow credential_process or command: only once in this time, such as 15m' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l wait-for-role -d 'Go on trying a role that AWS refuses for this long, such as 60s' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l mfa-code -d 'The MFA code, in place of a prompt' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l tunnel -d 'Reach the cluster through ssh:DESTINATION or ssm:INSTANCE_ID' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l tunnel-port -d 'The tunnel\'s local port [default: one from 20000 to 29999]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l all -d 'Add every cluster of each --profile in each --region'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l refresh -d 'Get new credentials in place of the cached ones'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l no-cache -d 'Neither read nor write the cache'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l keyring -d 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l no-tunnel -d 'Remove the cluster\'s tunnel, and connect directly'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -l absolute -d 'Write the program\'s full path, for clients that lack the shell\'s PATH'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from add" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l context -d 'Sync only this context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l tunnel -d 'Reach the cluster through ssh:DESTINATION or ssm:INSTANCE_ID' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l tunnel-port -d 'The tunnel\'s local port [default: one from 20000 to 29999]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l prune -d 'Remove the contexts of clusters that EKS says no longer exist'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l no-tunnel -d 'Remove the cluster\'s tunnel, and connect directly'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from sync" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l sign-in -d 'Add this option to each entry: ask, auto or never. With auto, k9s, Lens and IDEs open the browser when your sign-in has ended' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l reuse-helper -d 'Add this option to each entry whose credentials come from a credential_process, so that the program runs at most once in this time, such as 15m' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l context -d 'Switch only this context\'s user' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l wrapped -d 'Also switch entries that run the old command through a program such as aws-vault or env'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -l absolute -d 'Write the program\'s full path, for clients that lack the shell\'s PATH'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from convert" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -l context -d 'Switch only this context\'s user' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -l absolute -d 'Write the program\'s full path, for clients that lack the shell\'s PATH'
complete -c eks-token -n "__fish_eks_token_using_subcommand kubeconfig; and __fish_seen_subcommand_from revert" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -s o -l output -d 'How to print the result' -r -f -a "text\t''
json\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l context -d 'Take the identity from this kubeconfig context' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l region -d 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand whoami" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l cluster-name -d 'The cluster to sign the token for' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -s i -l cluster-id -d 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l output -d 'json (the default), token, header, external or text' -r -f -a "json\t'An ExecCredential, for kubectl and other clients'
token\t'The bare token'
header\t'An Authorization header'
external\t'Flat JSON, for Terraform\'s external data source'
text\t'The AWS CLI\'s text format, for use with --query'"
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l query -d 'Print one field of the ExecCredential, such as status.token' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l region -d 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l audience -d 'The audience to ask the token\'s issuer for [default: sts.amazonaws.com]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -s s -l session-name -d 'The session name for each --role-arn [default: EKSGetTokenAuth]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -s e -l external-id -d 'The external id for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l duration -d 'How long the last role\'s session lasts, from 900 to 43200' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l source-identity -d 'The source identity for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l tag -d 'A session tag for the last role. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l transitive-tag -d 'A --tag that passes on to roles assumed later. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l mfa-command -d 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l mfa-session -d 'Ask for one code in this time, such as 12h' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l endpoint-url -d 'Send this command\'s own calls here. Tokens still name the public STS host' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l forward-session-name -d 'Give each --role-arn the name of the session that assumes it' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l sign-in -d 'When your sign-in has ended: ask, auto or never' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l reuse-helper -d 'Run a slow credential_process or command: only once in this time, such as 15m' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l wait-for-role -d 'Go on trying a role that AWS refuses for this long, such as 60s' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l mfa-code -d 'The MFA code, in place of a prompt' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l tunnel -d 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l tunnel-port -d 'The local port that clients connect to' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l tunnel-host -d 'The cluster\'s endpoint, which is the command\'s {host}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l tunnel-account -d 'The cluster\'s account, if the command has {account}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l refresh -d 'Get new credentials in place of the cached ones'
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l no-cache -d 'Neither read nor write the cache'
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -l keyring -d 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]'
complete -c eks-token -n "__fish_eks_token_using_subcommand get" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and not __fish_seen_subcommand_from start list stop" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and not __fish_seen_subcommand_from start list stop" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and not __fish_seen_subcommand_from start list stop" -f -a "start" -d 'Open a context\'s tunnel in the foreground, where its command can prompt'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and not __fish_seen_subcommand_from start list stop" -f -a "list" -d 'List the tunnels that are running'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and not __fish_seen_subcommand_from start list stop" -f -a "stop" -d 'Stop all tunnels, or that of one context'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from start" -l context -d 'The context whose tunnel to open [default: the current context]' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from start" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from start" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from start" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from list" -s o -l output -d 'How to print the result' -r -f -a "text\t''
json\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from list" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from stop" -l context -d 'Stop only the tunnel that this context uses' -r -f -a "(eks-token completions --names context 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from stop" -l kubeconfig -d 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from stop" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand tunnel; and __fish_seen_subcommand_from stop" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and not __fish_seen_subcommand_from list clear" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and not __fish_seen_subcommand_from list clear" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and not __fish_seen_subcommand_from list clear" -f -a "list" -d 'List tokens and sessions, without their secrets'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and not __fish_seen_subcommand_from list clear" -f -a "clear" -d 'Remove all of eks-token\'s entries, and nothing else in the folder'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from list" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from list" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from clear" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from clear" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand cache; and __fish_seen_subcommand_from clear" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -s i -l cluster-id -l cluster-name -d 'The cluster that the token should be for' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -s t -l token -d 'The token, or any output of `get` [default: read from stdin]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -s o -l output -d 'How to print the result' -r -f -a "text\t''
json\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -l offline -d 'Do not call AWS, and so check only its form and age'
complete -c eks-token -n "__fish_eks_token_using_subcommand verify" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand completions" -l names -d 'Print the names that the scripts offer, one on each line' -r -f -a "profile\t''
context\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand completions" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand completions" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand man" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand man" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and not __fish_seen_subcommand_from get-token update-kubeconfig" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and not __fish_seen_subcommand_from get-token update-kubeconfig" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and not __fish_seen_subcommand_from get-token update-kubeconfig" -f -a "get-token" -d 'Print a token, with the arguments of `aws eks get-token`'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and not __fish_seen_subcommand_from get-token update-kubeconfig" -f -a "update-kubeconfig" -d 'Add a cluster to a kubeconfig, with the arguments of `aws eks update-kubeconfig`'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l cluster-name -d 'The cluster to sign the token for' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s i -l cluster-id -d 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l output -d 'json (the default), token, header, external or text' -r -f -a "json\t'An ExecCredential, for kubectl and other clients'
token\t'The bare token'
header\t'An Authorization header'
external\t'Flat JSON, for Terraform\'s external data source'
text\t'The AWS CLI\'s text format, for use with --query'"
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l query -d 'Print one field of the ExecCredential, such as status.token' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l region -d 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l audience -d 'The audience to ask the token\'s issuer for [default: sts.amazonaws.com]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s s -l session-name -d 'The session name for each --role-arn [default: EKSGetTokenAuth]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s e -l external-id -d 'The external id for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l duration -d 'How long the last role\'s session lasts, from 900 to 43200' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l source-identity -d 'The source identity for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l tag -d 'A session tag for the last role. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l transitive-tag -d 'A --tag that passes on to roles assumed later. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l mfa-command -d 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l mfa-session -d 'Ask for one code in this time, such as 12h' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l endpoint-url -d 'Send this command\'s own calls here. Tokens still name the public STS host' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l forward-session-name -d 'Give each --role-arn the name of the session that assumes it' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l sign-in -d 'When your sign-in has ended: ask, auto or never' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l reuse-helper -d 'Run a slow credential_process or command: only once in this time, such as 15m' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l wait-for-role -d 'Go on trying a role that AWS refuses for this long, such as 60s' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l mfa-code -d 'The MFA code, in place of a prompt' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l tunnel -d 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l tunnel-port -d 'The local port that clients connect to' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l tunnel-host -d 'The cluster\'s endpoint, which is the command\'s {host}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l tunnel-account -d 'The cluster\'s account, if the command has {account}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l refresh -d 'Get new credentials in place of the cached ones'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l no-cache -d 'Neither read nor write the cache'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -l keyring -d 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from get-token" -s V -l version -d 'Print version'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l name -d 'The cluster to add' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l role-arn -d 'The role that the entry assumes' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l assume-role-arn -d 'A role for looking the cluster up, which the entry does not get' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l proxy-url -d 'The proxy through which clients reach the cluster' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l alias -d 'The context\'s name [default: the user\'s name]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l user-alias -d 'The user\'s name [default: the cluster\'s ARN]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l profile -d 'The AWS profile' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l region -d 'The AWS region' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l ca-bundle -d 'PEM certificates to trust beside the system\'s [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l endpoint-url -d 'Send the call to EKS here' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l kubeconfig -d 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l dry-run -d 'Print the change, and leave the kubeconfig as it is'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -l absolute -d 'Write the program\'s full path, for clients that lack the shell\'s PATH'
complete -c eks-token -n "__fish_eks_token_using_subcommand eks; and __fish_seen_subcommand_from update-kubeconfig" -s h -l help -d 'Print help'
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l token-only -d 'Print the bare token' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l cluster-name -d 'The cluster to sign the token for' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -s i -l cluster-id -d 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l output -d 'json (the default), token, header, external or text' -r -f -a "json\t'An ExecCredential, for kubectl and other clients'
token\t'The bare token'
header\t'An Authorization header'
external\t'Flat JSON, for Terraform\'s external data source'
text\t'The AWS CLI\'s text format, for use with --query'"
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l query -d 'Print one field of the ExecCredential, such as status.token' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l profile -d 'The AWS profile to use' -r -f -a "(eks-token completions --names profile 2>/dev/null)"
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l region -d 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sso-session -d 'Use this [sso-session] of your AWS config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sso-start-url -d 'Sign in at this AWS access portal, with no config file' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sso-region -d 'The region of that portal' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sso-account-id -d 'The account of the role to use. Like --profile, this overrides access keys in the environment' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sso-role-name -d 'The name of the role to use in that account' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l web-identity -d 'Use an OIDC token to assume the first --role-arn' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l audience -d 'The audience to ask the token\'s issuer for [default: sts.amazonaws.com]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -s r -l role-arn -d 'Assume this role. Repeat the option for a chain' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -s s -l session-name -d 'The session name for each --role-arn [default: EKSGetTokenAuth]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -s e -l external-id -d 'The external id for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l duration -d 'How long the last role\'s session lasts, from 900 to 43200' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l source-identity -d 'The source identity for the last role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l tag -d 'A session tag for the last role. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l transitive-tag -d 'A --tag that passes on to roles assumed later. Repeat the option for more' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l mfa-serial -d 'The MFA device for the first role' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l mfa-command -d 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l mfa-session -d 'Ask for one code in this time, such as 12h' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l ca-bundle -d 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]' -r -F
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l endpoint-url -d 'Send this command\'s own calls here. Tokens still name the public STS host' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l forward-session-name -d 'Give each --role-arn the name of the session that assumes it' -r -f -a "true\t''
false\t''"
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l sign-in -d 'When your sign-in has ended: ask, auto or never' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l reuse-helper -d 'Run a slow credential_process or command: only once in this time, such as 15m' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l wait-for-role -d 'Go on trying a role that AWS refuses for this long, such as 60s' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l mfa-code -d 'The MFA code, in place of a prompt' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l cache-dir -d 'The cache folder [env: EKS_TOKEN_CACHE_DIR]' -r -f -a "(__fish_complete_directories)"
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l tunnel -d 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l tunnel-port -d 'The local port that clients connect to' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l tunnel-host -d 'The cluster\'s endpoint, which is the command\'s {host}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l tunnel-account -d 'The cluster\'s account, if the command has {account}' -r -f
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l verbose -d 'Explain each step on stderr'
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l refresh -d 'Get new credentials in place of the cached ones'
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l no-cache -d 'Neither read nor write the cache'
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -l keyring -d 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]'
complete -c eks-token -n "__fish_eks_token_using_subcommand token" -s h -l help -d 'Print help (see more with \'--help\')'
