name: Release

# A tag such as v0.2.0 makes a draft release, and publishes its image.
# A run by hand builds the files and publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    uses: ./.github/workflows/test.yml

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: binaries
      - name: Package
        run: |
          tests/e2e/tools system
          packaging/sbom >sbom.json
          packaging/release --output files --sbom sbom.json \
            --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            linux-x86_64=binaries/linux-x86_64/eks-token \
            linux-aarch64=binaries/linux-aarch64/eks-token \
            macos-x86_64=binaries/macos-x86_64/eks-token \
            macos-aarch64=binaries/macos-aarch64/eks-token \
            windows-x86_64=binaries/windows-x86_64/eks-token.exe
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release-files
          path: files
      - name: Build the image
        run: |
          packaging/image image.tar \
            linux-x86_64=binaries/linux-x86_64/eks-token \
            linux-aarch64=binaries/linux-aarch64/eks-token \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: image
          path: image.tar

  # The only job that may sign or write. It runs none of the repository's code.
  publish:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
      artifact-metadata: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      - name: Check that the tag is the version in Cargo.toml
        id: files
        run: |
          sbom=release-files/eks-token-${GITHUB_REF_NAME#v}.cdx.json
          if [[ ! -f $sbom ]]; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml." >&2
            exit 1
          fi
          echo "sbom=$sbom" >>"$GITHUB_OUTPUT"
      # This covers the bare binaries too, so that an installed one can be verified.
      - name: Attest where each file was built
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: |
            release-files/*
            */eks-token
            */eks-token.exe
      - name: Attest what the packages contain
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: release-files/SHA256SUMS
          sbom-path: ${{ steps.files.outputs.sbom }}
      - name: Publish the image
        id: image
        run: |
          name=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          skopeo copy --all --digestfile digest oci-archive:image/image.tar "docker://$name:${GITHUB_REF_NAME#v}"
          printf 'name=%s\ndigest=%s\n' "$name" "$(<digest)" >>"$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Attest where the image was built
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release-files/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
