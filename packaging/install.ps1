<#
.SYNOPSIS
Installs a release of eks-token on Windows for the current user, after checking its SHA-256.
It needs no administrator, and runs in Windows PowerShell 5.1 and later.
#>
param(
    # Where to put the program.
    [string] $To = (Join-Path $env:LOCALAPPDATA 'Programs/eks-token'),
    # The release to install. By default, the one that this script came with.
    [string] $Version = '',
    # The archive's expected hash. By default, it is read from the release's SHA256SUMS.
    [string] $Sha256 = '',
    # The repository or mirror that holds the release.
    [string] $Repository = '',
    # Leaves your PATH as it is.
    [switch] $NoModifyPath
)

# In a scope of its own, because Invoke-Expression runs this inside the person's session.
& {
    $ErrorActionPreference = 'Stop'
    # The progress bar makes downloads many times slower in Windows PowerShell.
    $ProgressPreference = 'SilentlyContinue'

    function Save-ReleaseFile([string] $Name, [string] $Folder) {
        [string] $url = "$($Repository.TrimEnd('/'))/releases/download/v$number/$Name"
        [string] $path = Join-Path $Folder $Name
        try {
            $reply = Invoke-WebRequest -UseBasicParsing -TimeoutSec 300 -Uri $url
        } catch {
            throw "Cannot download ${url}: $($_.Exception.Message) Check the version, the repository's address and your network."
        }
        [IO.File]::WriteAllBytes($path, $reply.RawContentStream.ToArray())
        $path
    }

    function Add-UserPath([string] $Folder) {
        # Through the registry, because [Environment] would expand and so destroy entries like %JAVA_HOME%.
        $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
        [string[]] $entries = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' -ne '')
        if ($entries -notcontains $Folder) {
            $key.SetValue('Path', (($entries + $Folder) -join ';'), 'ExpandString')
            # Removing a variable makes Windows tell Explorer to read the environment again.
            [Environment]::SetEnvironmentVariable('EKS_TOKEN_INSTALLER', $null, 'User')
            $env:Path += ";$Folder"
            "Added $Folder to your PATH. Other terminals will find it once you reopen them."
        }
    }

    [string] $number = $Version -replace '^v'
    if ($number -notmatch '^\d+\.\d+\.\d+[A-Za-z0-9.+-]*$') {
        throw "The version '$Version' is not an exact release. Give one such as -Version 0.2.0."
    }
    if ($Repository -notlike 'https://*') {
        throw "The repository '$Repository' is not an https address. Give one with -Repository."
    }
    # Windows on Arm runs x86-64 programs.
    [string] $name = "eks-token-$number-windows-x86_64"
    [string] $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($To)
    [string] $work = Join-Path ([IO.Path]::GetTempPath()) ([IO.Path]::GetRandomFileName())
    $null = [IO.Directory]::CreateDirectory($work)
    try {
        [string] $archive = Save-ReleaseFile "$name.zip" $work
        [string] $expected = $Sha256
        if (-not $expected) {
            $expected = Get-Content -LiteralPath (Save-ReleaseFile 'SHA256SUMS' $work) |
                Where-Object { $_.EndsWith("  $name.zip") } | ForEach-Object { $_.Split(' ')[0] }
        }
        [string] $actual = (Get-FileHash -Algorithm SHA256 -LiteralPath $archive).Hash.ToLower()
        if ($actual -ne $expected) {
            throw "$name.zip has the SHA-256 $actual, but should have '$expected'. The download is damaged or was replaced, so nothing was installed."
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($archive, $work)
        [string] $program = Join-Path ([IO.Directory]::CreateDirectory($folder).FullName) 'eks-token.exe'
        [IO.File]::Copy((Join-Path $work "$name/eks-token.exe"), $program, $true)
    } finally {
        Remove-Item -Recurse -Force -LiteralPath $work
    }

    "Installed eks-token $number as $program"
    if (-not $NoModifyPath) { Add-UserPath $folder }
}
