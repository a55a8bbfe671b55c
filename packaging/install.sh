#!/bin/sh
# Installs a release of eks-token for the current user, after checking its SHA-256. Needs no root.
set -eu

# packaging/release fills these in, so that a release's copy installs that release.
repository=''
version=''

usage() {
    cat <<'USAGE'
Usage: install.sh [OPTION...]

  --to FOLDER       Where to put the program (default: ~/.local/bin)
  --version NUMBER  The release to install (default: the one that this script came with)
  --sha256 HASH     The archive's expected hash (default: read from the release's SHA256SUMS)
  --repository URL  The repository or mirror that holds the release
  --platform NAME   The system to install for, such as linux-aarch64 (default: this one)
USAGE
}

fail() {
    printf 'eks-token installer: error: %s\n  %s\n' "$1" "$2" >&2
    exit 1
}

this_platform() {
    case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=macos ;;
    MINGW* | MSYS*) system=windows ;;
    *) system=$(uname -s) ;;
    esac
    case $(uname -m) in
    arm64) echo "$system-aarch64" ;;
    *) echo "$system-$(uname -m)" ;;
    esac
}

download() {
    url=${repository%/}/releases/download/v$version/$1
    curl --fail --silent --show-error --location --globoff --proto '=https,file' --proto-redir '=https' \
        --connect-timeout 20 --max-time 300 --retry 3 --output "$work/$1" --url "$url" ||
        fail "cannot download $url" "Check the version, your network, and that the repository's address is right and begins with https."
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

read_options() {
    folder='' expected='' platform=''
    while [ $# -gt 0 ]; do
        case $1 in
        -h | --help) usage && exit ;;
        --to) folder=${2-} ;;
        --version) version=${2-} ;;
        --sha256) expected=${2-} ;;
        --repository) repository=${2-} ;;
        --platform) platform=${2-} ;;
        *) fail "there is no option '$1'" "Run it with --help to see the options." ;;
        esac
        [ $# -ge 2 ] || fail "$1 needs a value" "Run it with --help to see the options."
        shift 2
    done
    version=${version#v}
    case $version in
    *[!A-Za-z0-9.+-]*) false ;;
    [0-9]*.[0-9]*.[0-9]*) ;;
    *) false ;;
    esac || fail "the version '$version' is not an exact release" "Give one such as 0.2.0."
    [ -n "$repository" ] ||
        fail "this copy of the script is not from a release" "Give the address with --repository."
    folder=${folder:-$HOME/.local/bin}
    platform=${platform:-$(this_platform)}
}

main() {
    read_options "$@"
    case $platform in
    linux-x86_64 | linux-aarch64 | macos-x86_64 | macos-aarch64) program=eks-token format=tar.gz ;;
    # Windows on Arm runs x86-64 programs.
    windows-x86_64 | windows-aarch64) platform=windows-x86_64 program=eks-token.exe format=zip ;;
    *) fail "there is no release for $platform" "Build it from source with cargo install." ;;
    esac
    name=eks-token-$version-$platform
    archive=$name.$format

    work=$(mktemp -d) staged=''
    trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
    trap 'exit 1' HUP INT TERM

    download "$archive"
    if [ -z "$expected" ]; then
        download SHA256SUMS
        expected=$(awk -v file="$archive" '$2 == file { print $1 }' "$work/SHA256SUMS")
    fi
    actual=$(sha256 <"$work/$archive")
    [ -n "$actual" ] || fail "cannot compute a SHA-256" "Install sha256sum or shasum."
    printf '%s\n' "$expected" | grep -qiwF "$actual" ||
        fail "$archive has the SHA-256 $actual, but should have ${expected:-a line in SHA256SUMS}" \
            "The download is damaged or was replaced, so nothing was installed."

    (cd "$work" && if [ "$format" = zip ]; then unzip -q "$archive"; else tar -xzf "$archive"; fi)
    # By a rename, so that a kubectl that is running meanwhile never finds half a program.
    { mkdir -p "$folder" && staged=$(mktemp "$folder/.eks-token.XXXXXX") &&
        cp "$work/$name/$program" "$staged" && chmod 755 "$staged" && mv -f "$staged" "$folder/$program"; } ||
        fail "cannot write to $folder" "Choose a folder of your own with --to."

    printf 'Installed eks-token %s as %s\n' "$version" "$folder/$program"
    case :$PATH: in
    *:"${folder%/}":*) ;;
    *) printf 'Add %s to PATH in your shell profile, so that kubectl finds it.\n' "$folder" ;;
    esac
}

# Last, so that a download of this script that was cut short does nothing.
main "$@"
