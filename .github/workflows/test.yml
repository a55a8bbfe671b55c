name: Test

on:
  push:
    branches: ["**"]
  pull_request:
  # An advisory can appear without any push.
  schedule:
    - cron: "17 5 * * 1"
  # The Release workflow starts with this one, and publishes the binaries that it built.
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  native:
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
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Install musl's C compiler
        if: runner.os == 'Linux'
        run: |
          tests/e2e/tools musl
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      # The ignored tests use the account's keyring, which on a runner is ours to change.
      - name: Test
        run: cargo test --locked --workspace --no-fail-fast --target "$TARGET" -- --include-ignored
      - name: Build
        run: packaging/build "$TARGET"
      - name: Get a token from the shipped binary
        run: target/dist/eks-token get --cluster-name demo --output token | grep '^k8s-aws-v1\.'
        env:
          AWS_ACCESS_KEY_ID: AKIDEXAMPLE
          AWS_SECRET_ACCESS_KEY: example
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.platform }}
          path: target/dist/eks-token${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  checks:
    strategy:
      fail-fast: false
      matrix:
        step: [audit, advisories, lint, cross, e2e]
    name: ${{ matrix.step }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --no-self-update
      - name: Allow the namespaces that keep the tests off the network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run "$STEP"
        env:
          STEP: ${{ matrix.step }}
