name: Release

# A tag such as v0.1.0 makes a draft release. A run by hand builds the files and publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: macos-x86_64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: macos-aarch64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: windows-x86_64, runner: windows-2025, target: x86_64-pc-windows-msvc }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Install musl's C compiler
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Test
        run: cargo test --locked --target "$TARGET"
      - name: Build
        run: packaging/build "$TARGET"
      - name: Get a token from the shipped binary
        run: target/dist/eks-token get --cluster-name demo --output token | grep '^k8s-aws-v1\.'
        env:
          AWS_ACCESS_KEY_ID: AKIDEXAMPLE
          AWS_SECRET_ACCESS_KEY: example
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/dist/eks-token${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: binaries
      - name: Package
        run: >-
          packaging/release --output files --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          linux-x86_64=binaries/linux-x86_64/eks-token
          linux-aarch64=binaries/linux-aarch64/eks-token
          macos-x86_64=binaries/macos-x86_64/eks-token
          macos-aarch64=binaries/macos-aarch64/eks-token
          windows-x86_64=binaries/windows-x86_64/eks-token.exe
      - uses: actions/upload-artifact@v4
        with:
          name: release-files
          path: files
      - name: Draft the release
        if: github.event_name == 'push'
        run: |
          if [[ ! -f files/eks-token-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz ]]; then
            echo "the tag $GITHUB_REF_NAME is not the version in Cargo.toml" >&2
            exit 1
          fi
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes files/*
        env:
          GH_TOKEN: ${{ github.token }}
