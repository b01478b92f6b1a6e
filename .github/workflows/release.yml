# Builds the installers on Linux, tries each on its own system, and drafts a release for a tag such as v1.0.0.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        system: [windows, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - uses: mamba-org/setup-micromamba@v2
      - name: The tag is the project's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(uv version --short)"
      - name: Install the tools
        run: |
          sudo apt-get update
          sudo apt-get install -y nsis clang-14 lld-14 binutils-mingw-w64-x86-64 libegl1 libgl1 libxkbcommon0
      - run: installer/build ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.system }}
          path: dist/Clinistat-*
          if-no-files-found: error

  tests:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      # Qt's offscreen platform does not look for Windows' fonts by itself.
      QT_QPA_FONTDIR: ${{ startsWith(matrix.runner, 'windows') && 'C:/Windows/Fonts' || '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      # The Python that the installers carry, and so the same versions of the libraries.
      - run: uv run --locked --python 3.12 pytest

  windows:
    needs: build
    runs-on: windows-2025
    timeout-minutes: 20
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: built-windows
      - name: Install, self-test and uninstall
        shell: pwsh
        run: |
          $folder = "$env:ProgramFiles\Clinistat"
          $setup = Start-Process (Get-Item Clinistat-*.exe).FullName '/S /AllUsers' -Wait -PassThru
          if ($setup.ExitCode) { throw "The setup ended with $($setup.ExitCode)." }
          & "$folder\bin\clinistat.exe" self-test
          if ($LASTEXITCODE) { throw 'The self-test failed.' }
          Start-Process "$folder\Uninstall.exe" /S -Wait
          if (Test-Path $folder) { throw 'The uninstaller left files behind.' }

  macos:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, architecture: arm64 }
          - { runner: macos-15-intel, architecture: x86_64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      SIGNING_IDENTITY: ${{ secrets.SIGNING_IDENTITY }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: built-macos
          path: dist
      - name: Unlock the Developer ID
        if: env.SIGNING_IDENTITY != ''
        env:
          CERTIFICATE: ${{ secrets.SIGNING_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.SIGNING_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          password=$(uuidgen)
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/certificate.p12"
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security import "$RUNNER_TEMP/certificate.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" > /dev/null
          security list-keychains -d user -s "$keychain"
      - name: Sign and make the disk image
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: installer/macos/sign-and-dmg dist/Clinistat-*-${{ matrix.architecture }}.tar.gz
      - name: Self-test from the read-only image
        run: |
          hdiutil attach dist/Clinistat-*.dmg -mountpoint "$RUNNER_TEMP/image" -nobrowse
          "$RUNNER_TEMP/image/Clinistat.app/Contents/MacOS/Clinistat" self-test
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.architecture }}
          path: dist/Clinistat-*.dmg
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [tests, windows, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum Clinistat-*.exe Clinistat-*.dmg > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Clinistat ${GITHUB_REF_NAME#v}" --notes "" \
            Clinistat-*.exe Clinistat-*.dmg SHA256SUMS
