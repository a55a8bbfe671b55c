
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
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('get', 'get', [CompletionResultType]::ParameterValue, 'Print a token for a cluster')
            [CompletionResult]::new('eks', 'eks', [CompletionResultType]::ParameterValue, 'The AWS CLI''s eks commands, with its arguments')
            [CompletionResult]::new('token', 'token', [CompletionResultType]::ParameterValue, 'Print a token, with the arguments of aws-iam-authenticator')
            [CompletionResult]::new('login', 'login', [CompletionResultType]::ParameterValue, 'Do what an identity needs from you: sign in, enter an MFA code, answer a helper')
            [CompletionResult]::new('whoami', 'whoami', [CompletionResultType]::ParameterValue, 'Show which identity is used, and the ARN that a cluster must map')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check a token as a cluster would')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Find out why a context, or an identity given by options, cannot use its cluster')
            [CompletionResult]::new('kubeconfig', 'kubeconfig', [CompletionResultType]::ParameterValue, 'Add clusters to a kubeconfig, or switch its entries to eks-token and back')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show or remove cached tokens and sessions')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Print the man page')
            break
        }
        'eks-token;get' {
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to sign the token for')
            [CompletionResult]::new('-i', '-i', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--cluster-id', '--cluster-id', [CompletionResultType]::ParameterName, 'The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the token [default: json]')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;eks' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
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
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the token [default: json]')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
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
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change as a diff, and leave the kubeconfig as it is')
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
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the token [default: json]')
            [CompletionResult]::new('--query', '--query', [CompletionResultType]::ParameterName, 'Print one field of the ExecCredential, such as status.token')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'eks-token;login' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--use-device-code', '--use-device-code', [CompletionResultType]::ParameterName, 'Sign in by confirming a code on any device, as a remote shell must')
            [CompletionResult]::new('--no-browser', '--no-browser', [CompletionResultType]::ParameterName, 'Print the sign-in address, and do not open it')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;whoami' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Take the identity from this kubeconfig context')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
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
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Check only its form and age. Its signature and cluster take a call to STS')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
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
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;kubeconfig' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('add', 'add', [CompletionResultType]::ParameterValue, 'Look clusters up in EKS, and write their entries')
            [CompletionResult]::new('convert', 'convert', [CompletionResultType]::ParameterValue, 'Switch entries from the AWS CLI or aws-iam-authenticator to eks-token')
            [CompletionResult]::new('revert', 'revert', [CompletionResultType]::ParameterValue, 'Switch converted entries back')
            break
        }
        'eks-token;kubeconfig;add' {
            [CompletionResult]::new('--cluster-name', '--cluster-name', [CompletionResultType]::ParameterName, 'The cluster to add')
            [CompletionResult]::new('--alias', '--alias', [CompletionResultType]::ParameterName, 'The context''s name. It may hold {profile}, {cluster}, {region} and {account} [default: the cluster''s ARN]')
            [CompletionResult]::new('--profile', '--profile', [CompletionResultType]::ParameterName, 'The AWS profile. With --all, repeat it for more')
            [CompletionResult]::new('--region', '--region', [CompletionResultType]::ParameterName, 'The AWS region. With --all, repeat it for more')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('--role-arn', '--role-arn', [CompletionResultType]::ParameterName, 'Assume this role. Repeat it for a chain; an empty value means none')
            [CompletionResult]::new('-s', '-s', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--session-name', '--session-name', [CompletionResultType]::ParameterName, 'The session name for each --role-arn [default: EKSGetTokenAuth]')
            [CompletionResult]::new('--forward-session-name', '--forward-session-name', [CompletionResultType]::ParameterName, 'Give each --role-arn the name of the session that assumes it')
            [CompletionResult]::new('-e', '-e', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The external id for the last role')
            [CompletionResult]::new('--duration', '--duration', [CompletionResultType]::ParameterName, 'The last role''s session length, from 900 to 43200')
            [CompletionResult]::new('--source-identity', '--source-identity', [CompletionResultType]::ParameterName, 'The source identity for the last role')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'A session tag for the last role. Repeat it for more')
            [CompletionResult]::new('--transitive-tag', '--transitive-tag', [CompletionResultType]::ParameterName, 'A --tag that passes on to roles assumed later. Repeat it for more')
            [CompletionResult]::new('--mfa-serial', '--mfa-serial', [CompletionResultType]::ParameterName, 'The MFA device for the first role')
            [CompletionResult]::new('--mfa-code', '--mfa-code', [CompletionResultType]::ParameterName, 'The MFA code, in place of a prompt')
            [CompletionResult]::new('--mfa-command', '--mfa-command', [CompletionResultType]::ParameterName, 'A command that prints the MFA code, run without a shell [profile: mfa_process]')
            [CompletionResult]::new('--web-identity', '--web-identity', [CompletionResultType]::ParameterName, 'Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience to request from GitHub [default: sts.amazonaws.com] or Azure')
            [CompletionResult]::new('--ca-bundle', '--ca-bundle', [CompletionResultType]::ParameterName, 'PEM certificates to trust beside the system''s [env: AWS_CA_BUNDLE]')
            [CompletionResult]::new('--endpoint-url', '--endpoint-url', [CompletionResultType]::ParameterName, 'Send this command''s own calls here. Tokens still name the public STS host')
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Add every cluster of each --profile in each --region')
            [CompletionResult]::new('--refresh', '--refresh', [CompletionResultType]::ParameterName, 'Drop this identity''s cached sessions and tokens first')
            [CompletionResult]::new('--no-cache', '--no-cache', [CompletionResultType]::ParameterName, 'Neither read nor write the cache')
            [CompletionResult]::new('--keyring', '--keyring', [CompletionResultType]::ParameterName, 'Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change as a diff, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;kubeconfig;convert' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Switch only this context''s user')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change as a diff, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;kubeconfig;revert' {
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Switch only this context''s user')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the change as a diff, and leave the kubeconfig as it is')
            [CompletionResult]::new('--absolute', '--absolute', [CompletionResultType]::ParameterName, 'Write the program''s full path, for clients that lack the shell''s PATH')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;cache' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List tokens and sessions, without their secrets')
            [CompletionResult]::new('clear', 'clear', [CompletionResultType]::ParameterValue, 'Remove all of eks-token''s entries, and nothing else in the folder')
            break
        }
        'eks-token;cache;list' {
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;cache;clear' {
            [CompletionResult]::new('--cache-dir', '--cache-dir', [CompletionResultType]::ParameterName, 'The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform''s cache folder]')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;completions' {
            [CompletionResult]::new('--names', '--names', [CompletionResultType]::ParameterName, 'Print the names that the scripts offer, one on each line')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'eks-token;man' {
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
