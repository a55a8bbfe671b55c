
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'eks-token' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $before = $commandAst.CommandElements.Where({ $_.Extent.EndOffset -lt $cursorPosition }, 'Last')
    if ("$before" -match '^--(profile|context)$') {
        $names = @(eks-token completions --names $Matches[1] 2>$null)
        return $names.Where{ $_.StartsWith($wordToComplete) } | ForEach-Object {
            $quoted = "'" + [CodeGeneration]::EscapeSingleQuotedStringContent($_) + "'"
            $text = if ($_ -match '^\w[\w:/.@-]*$') { $_ } else { $quoted }
            [CompletionResult]::new($text, $_, [CompletionResultType]::ParameterValue, $_)
        }
    }

    $commandElements = $commandAst.CommandElements
    $command = @(
        'eks-token'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'eks-token' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('setup', 'setup', [CompletionResultType]::ParameterValue, 'Sign in to IAM Identity Center, and add all your clusters')
            [CompletionResult]::new('login', 'login', [CompletionResultType]::ParameterValue, 'Sign in, or enter an MFA code')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Show who you are signed in as, and for how long')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Find out why kubectl cannot use a cluster')
            [CompletionResult]::new('logout', 'logout', [CompletionResultType]::ParameterValue, 'Sign out, and remove the cached sessions and tokens')
            [CompletionResult]::new('kubeconfig', 'kubeconfig', [CompletionResultType]::ParameterValue, 'Add or update clusters, or switch them from the AWS CLI')
            [CompletionResult]::new('whoami', 'whoami', [CompletionResultType]::ParameterValue, 'Ask AWS who you are, and show the ARN to grant access to')
            [CompletionResult]::new('get', 'get', [CompletionResultType]::ParameterValue, 'Print a token for a cluster. This is what kubectl runs')
            [CompletionResult]::new('tunnel', 'tunnel', [CompletionResultType]::ParameterValue, 'Start, show or stop the tunnels to private clusters')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show or remove cached tokens and sessions')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check a token as a cluster would')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Print the man page')
            [CompletionResult]::new('eks', 'eks', [CompletionResultType]::ParameterValue, 'Stand in for `aws eks get-token` and `aws eks update-kubeconfig`')
            [CompletionResult]::new('token', 'token', [CompletionResultType]::ParameterValue, 'Print a token, with the arguments of aws-iam-authenticator')
            break
        }
        'eks-token;setup' {
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of IAM Identity Center, which need not be that of your clusters')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use the portal and the sign-in of this [sso-session] in your AWS config file')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Take the choices from your team''s YAML file. Options win over it. Several files add up')
            [CompletionResult]::new('--account', '--account', [CompletionResultType]::ParameterName, 'Look only in these accounts. It takes commas, *, and a leading ! to leave one out')
            [CompletionResult]::new('--role-name', '--role-name', [CompletionResultType]::ParameterName, 'Use only these roles. It takes commas, *, and a leading ! to leave one out')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'Look only in this region. Repeat the option, or give a comma list, for more [default: all]')
            [CompletionResult]::new('--alias', '--alias', [CompletionResultType]::ParameterName, 'Name the contexts with {cluster}, {account}, {account_name}, {region} and {role} [default: {account_name}/{cluster}@{role}]')
            [CompletionResult]::new('--current-context', '--current-context', [CompletionResultType]::ParameterName, 'Select this context, if there is no current one')
            [CompletionResult]::new('--write-profiles', '--write-profiles', [CompletionResultType]::ParameterName, 'Also keep a profile for each account and role in your AWS config file, for the AWS CLI and Terraform')
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'What the contexts do when your sign-in has ended: ask, auto or never. Use auto for k9s, Lens and IDEs')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Have the contexts encrypt their cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--print', '--print', [CompletionResultType]::ParameterName, 'Print the choices that were last applied, as a file for --from, and do nothing else')
            [CompletionResult]::new('--prune', '--prune', [CompletionResultType]::ParameterName, 'Also remove the contexts and profiles that are gone or no longer asked for, and update their names')
            [CompletionResult]::new('--remove', '--remove', [CompletionResultType]::ParameterName, 'Remove the contexts, profiles and choices that setup wrote, or only those of a start URL or --from')
            [CompletionResult]::new('--use-device-code', '--use-device-code', [CompletionResultType]::ParameterName, 'Sign in by confirming a code on any device, as a remote shell must')
            [CompletionResult]::new('--no-browser', '--no-browser', [CompletionResultType]::ParameterName, 'Print the sign-in address, and do not open it')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;login' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--use-device-code', '--use-device-code', [CompletionResultType]::ParameterName, 'Sign in with a code on another device [default with no display]')
            [CompletionResult]::new('--no-browser', '--no-browser', [CompletionResultType]::ParameterName, 'Print the sign-in address, and do not open it')
            [CompletionResult]::new('--if-needed', '--if-needed', [CompletionResultType]::ParameterName, 'Do nothing if you are still signed in')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;status' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--short', '--short', [CompletionResultType]::ParameterName, 'Print one line for a shell prompt: the role, the account and the time left')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;doctor' {
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'Check this cluster with the identity options, in place of a context')
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'Check this cluster with the identity options, in place of a context')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'Check this cluster with the identity options, in place of a context')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Check every context that is for EKS')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;logout' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Sign out of everything, as with no option')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;kubeconfig' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('add', 'add', [CompletionResultType]::ParameterValue, 'Look clusters up in EKS, and write their entries')
            [CompletionResult]::new('sync', 'sync', [CompletionResultType]::ParameterValue, 'Bring each cluster''s address and certificate authority up to date')
            [CompletionResult]::new('convert', 'convert', [CompletionResultType]::ParameterValue, 'Switch entries from the AWS CLI or aws-iam-authenticator to eks-token')
            [CompletionResult]::new('revert', 'revert', [CompletionResultType]::ParameterValue, 'Switch converted entries back')
            break
        }
        'eks-token;kubeconfig;add' {
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to add')
            [CompletionResult]::new('--alias', '--alias', [CompletionResultType]::ParameterName, 'The context''s name. It may hold {profile}, {cluster}, {region} and {account} [default: the cluster''s ARN]')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The context''s default namespace')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The context''s default namespace')
            [CompletionResult]::new('--proxy-url', '--proxy-url', [CompletionResultType]::ParameterName, 'The proxy through which clients reach the cluster')
            [CompletionResult]::new('--tls-server-name', '--tls-server-name', [CompletionResultType]::ParameterName, 'The name that clients expect in the API server''s certificate')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. With --all, repeat it for more')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region, a comma list of regions, or all')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to ask the token''s issuer for [default: sts.amazonaws.com]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'How long the last role''s session lasts, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat the option for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat the option for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]')
            [CompletionResult]::new('--mfa-session', '--mfa-session', [CompletionResultType]::ParameterName, 'Ask for one code in this time, such as 12h')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'When your sign-in has ended: ask, auto or never')
            [CompletionResult]::new('--reuse-helper', '--reuse-helper', [CompletionResultType]::ParameterName, 'Run a slow credential_process or command: only once in this time, such as 15m')
            [CompletionResult]::new('--wait-for-role', '--wait-for-role', [CompletionResultType]::ParameterName, 'Go on trying a role that AWS refuses for this long, such as 60s')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--tunnel', '--tunnel', [CompletionResultType]::ParameterName, 'Reach the cluster through ssh:DESTINATION or ssm:INSTANCE_ID')
            [CompletionResult]::new('--tunnel-port', '--tunnel-port', [CompletionResultType]::ParameterName, 'The tunnel''s local port [default: one from 20000 to 29999]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Add every cluster of each --profile in each --region')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Get new credentials in place of the cached ones')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('--no-tunnel', '--no-tunnel', [CompletionResultType]::ParameterName, 'Remove the cluster''s tunnel, and connect directly')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;kubeconfig;sync' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Sync only this context')
            [CompletionResult]::new('--tunnel', '--tunnel', [CompletionResultType]::ParameterName, 'Reach the cluster through ssh:DESTINATION or ssm:INSTANCE_ID')
            [CompletionResult]::new('--tunnel-port', '--tunnel-port', [CompletionResultType]::ParameterName, 'The tunnel''s local port [default: one from 20000 to 29999]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--prune', '--prune', [CompletionResultType]::ParameterName, 'Remove the contexts of clusters that EKS says no longer exist')
            [CompletionResult]::new('--no-tunnel', '--no-tunnel', [CompletionResultType]::ParameterName, 'Remove the cluster''s tunnel, and connect directly')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;kubeconfig;convert' {
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'Add this option to each entry: ask, auto or never. With auto, k9s, Lens and IDEs open the browser when your sign-in has ended')
            [CompletionResult]::new('--reuse-helper', '--reuse-helper', [CompletionResultType]::ParameterName, 'Add this option to each entry whose credentials come from a credential_process, so that the program runs at most once in this time, such as 15m')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Switch only this context''s user')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--wrapped', '--wrapped', [CompletionResultType]::ParameterName, 'Also switch entries that run the old command through a program such as aws-vault or env')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;kubeconfig;revert' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Switch only this context''s user')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;whoami' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;get' {
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to sign the token for')
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'json (the default), token, header, external or text')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to ask the token''s issuer for [default: sts.amazonaws.com]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'How long the last role''s session lasts, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat the option for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat the option for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]')
            [CompletionResult]::new('--mfa-session', '--mfa-session', [CompletionResultType]::ParameterName, 'Ask for one code in this time, such as 12h')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'When your sign-in has ended: ask, auto or never')
            [CompletionResult]::new('--reuse-helper', '--reuse-helper', [CompletionResultType]::ParameterName, 'Run a slow credential_process or command: only once in this time, such as 15m')
            [CompletionResult]::new('--wait-for-role', '--wait-for-role', [CompletionResultType]::ParameterName, 'Go on trying a role that AWS refuses for this long, such as 60s')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--tunnel', '--tunnel', [CompletionResultType]::ParameterName, 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command')
            [CompletionResult]::new('--tunnel-port', '--tunnel-port', [CompletionResultType]::ParameterName, 'The local port that clients connect to')
            [CompletionResult]::new('--tunnel-host', '--tunnel-host', [CompletionResultType]::ParameterName, 'The cluster''s endpoint, which is the command''s {host}')
            [CompletionResult]::new('--tunnel-account', '--tunnel-account', [CompletionResultType]::ParameterName, 'The cluster''s account, if the command has {account}')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Get new credentials in place of the cached ones')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;tunnel' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('start', 'start', [CompletionResultType]::ParameterValue, 'Open a context''s tunnel in the foreground, where its command can prompt')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List the tunnels that are running')
            [CompletionResult]::new('stop', 'stop', [CompletionResultType]::ParameterValue, 'Stop all tunnels, or that of one context')
            break
        }
        'eks-token;tunnel;start' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The context whose tunnel to open [default: the current context]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;tunnel;list' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;tunnel;stop' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Stop only the tunnel that this context uses')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;cache' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List tokens and sessions, without their secrets')
            [CompletionResult]::new('clear', 'clear', [CompletionResultType]::ParameterValue, 'Remove all of eks-token''s entries, and nothing else in the folder')
            break
        }
        'eks-token;cache;list' {
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;cache;clear' {
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;verify' {
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'The cluster that the token should be for')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'The cluster that the token should be for')
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster that the token should be for')
            [CompletionResult]::new('-t', '-t', [CompletionResultType]::ParameterName, 'The token, or any output of `get` [default: read from stdin]')
            [CompletionResult]::new('--token', '--token', [CompletionResultType]::ParameterName, 'The token, or any output of `get` [default: read from stdin]')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Do not call AWS, and so check only its form and age')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;completions' {
            [CompletionResult]::new('--names', '--names', [CompletionResultType]::ParameterName, 'Print the names that the scripts offer, one on each line')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;man' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;eks' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('get-token', 'get-token', [CompletionResultType]::ParameterValue, 'Print a token, with the arguments of `aws eks get-token`')
            [CompletionResult]::new('update-kubeconfig', 'update-kubeconfig', [CompletionResultType]::ParameterValue, 'Add a cluster to a kubeconfig, with the arguments of `aws eks update-kubeconfig`')
            break
        }
        'eks-token;eks;get-token' {
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to sign the token for')
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'json (the default), token, header, external or text')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to ask the token''s issuer for [default: sts.amazonaws.com]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'How long the last role''s session lasts, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat the option for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat the option for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]')
            [CompletionResult]::new('--mfa-session', '--mfa-session', [CompletionResultType]::ParameterName, 'Ask for one code in this time, such as 12h')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'When your sign-in has ended: ask, auto or never')
            [CompletionResult]::new('--reuse-helper', '--reuse-helper', [CompletionResultType]::ParameterName, 'Run a slow credential_process or command: only once in this time, such as 15m')
            [CompletionResult]::new('--wait-for-role', '--wait-for-role', [CompletionResultType]::ParameterName, 'Go on trying a role that AWS refuses for this long, such as 60s')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--tunnel', '--tunnel', [CompletionResultType]::ParameterName, 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command')
            [CompletionResult]::new('--tunnel-port', '--tunnel-port', [CompletionResultType]::ParameterName, 'The local port that clients connect to')
            [CompletionResult]::new('--tunnel-host', '--tunnel-host', [CompletionResultType]::ParameterName, 'The cluster''s endpoint, which is the command''s {host}')
            [CompletionResult]::new('--tunnel-account', '--tunnel-account', [CompletionResultType]::ParameterName, 'The cluster''s account, if the command has {account}')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Get new credentials in place of the cached ones')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'eks-token;eks;update-kubeconfig' {
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'The cluster to add')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'The role that the entry assumes')
            [CompletionResult]::new('--assume-role-arn', '--assume-role-arn', [CompletionResultType]::ParameterName, 'A role for looking the cluster up, which the entry does not get')
            [CompletionResult]::new('--proxy-url', '--proxy-url', [CompletionResultType]::ParameterName, 'The proxy through which clients reach the cluster')
            [CompletionResult]::new('--alias', '--alias', [CompletionResultType]::ParameterName, 'The context''s name [default: the user''s name]')
            [CompletionResult]::new('--user-alias', '--user-alias', [CompletionResultType]::ParameterName, 'The user''s name [default: the cluster''s ARN]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send the call to EKS here')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;token' {
            [CompletionResult]::new('--token-only', '--token-only', [CompletionResultType]::ParameterName, 'Print the bare token')
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to sign the token for')
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'json (the default), token, header, external or text')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile to use')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('--sso-session', '--sso-session', [CompletionResultType]::ParameterName, 'Use this [sso-session] of your AWS config file')
            [CompletionResult]::new('--sso-start-url', '--sso-start-url', [CompletionResultType]::ParameterName, 'Sign in at this AWS access portal, with no config file')
            [CompletionResult]::new('--sso-region', '--sso-region', [CompletionResultType]::ParameterName, 'The region of that portal')
            [CompletionResult]::new('--sso-account-id', '--sso-account-id', [CompletionResultType]::ParameterName, 'The account of the role to use. Like --profile, this overrides access keys in the environment')
            [CompletionResult]::new('--sso-role-name', '--sso-role-name', [CompletionResultType]::ParameterName, 'The name of the role to use in that account')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Use an OIDC token to assume the first --role-arn')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to ask the token''s issuer for [default: sts.amazonaws.com]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat the option for a chain')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'How long the last role''s session lasts, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat the option for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat the option for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code. It runs without a shell [profile: mfa_process]')
            [CompletionResult]::new('--mfa-session', '--mfa-session', [CompletionResultType]::ParameterName, 'Ask for one code in this time, such as 12h')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('--sign-in', '--sign-in', [CompletionResultType]::ParameterName, 'When your sign-in has ended: ask, auto or never')
            [CompletionResult]::new('--reuse-helper', '--reuse-helper', [CompletionResultType]::ParameterName, 'Run a slow credential_process or command: only once in this time, such as 15m')
            [CompletionResult]::new('--wait-for-role', '--wait-for-role', [CompletionResultType]::ParameterName, 'Go on trying a role that AWS refuses for this long, such as 60s')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR]')
            [CompletionResult]::new('--tunnel', '--tunnel', [CompletionResultType]::ParameterName, 'Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command')
            [CompletionResult]::new('--tunnel-port', '--tunnel-port', [CompletionResultType]::ParameterName, 'The local port that clients connect to')
            [CompletionResult]::new('--tunnel-host', '--tunnel-host', [CompletionResultType]::ParameterName, 'The cluster''s endpoint, which is the command''s {host}')
            [CompletionResult]::new('--tunnel-account', '--tunnel-account', [CompletionResultType]::ParameterName, 'The cluster''s account, if the command has {account}')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Explain each step on stderr')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Get new credentials in place of the cached ones')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
