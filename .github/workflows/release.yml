name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - {name: linux-amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {name: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {name: darwin-amd64, runner: macos-15-intel, target: x86_64-apple-darwin}
          - {name: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      NAME: ${{ matrix.name }}
      LIBZ_SYS_STATIC: "1"
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools && echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: |
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          cd "target/$TARGET/release"
          test "$(./hydrant --version)" = "hydrant ${GITHUB_REF_NAME#v}"
          ./hydrant man >hydrant.1
          tar -czf "$GITHUB_WORKSPACE/hydrant-$NAME.tar.gz" hydrant hydrant.1
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: hydrant-*.tar.gz
  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum hydrant-*.tar.gz >checksums.txt
          echo "$GITHUB_SHA" >commit.txt
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes hydrant-*.tar.gz checksums.txt commit.txt
