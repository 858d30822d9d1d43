# Builds each system's installer, installs it and uses it. Untested: this workflow has never run.
name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          # pip's own torch for Linux brings gigabytes of CUDA, which `meibodesk install-cuda` adds only where it helps.
          - runner: ubuntu-22.04
            options: --torch-index https://download.pytorch.org/whl/cpu
          - runner: windows-2022
          - runner: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      # The application brings the libraries that a desktop may lack, so only a desktop's own are installed here.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -yqq xvfb fonts-dejavu-core libegl1 libgl1 libgl1-mesa-dri libxcb-shape0 libxkbcommon-x11-0

      - run: python installer/build.py ${{ matrix.options }}

      - name: Install and check on Linux
        if: runner.os == 'Linux'
        run: |
          tar -xf build/installer/*.tar.xz -C "$RUNNER_TEMP"
          rm -r build/installer/MeiboDesk
          "$RUNNER_TEMP/MeiboDesk/install.sh"
          xvfb-run -s "-screen 0 1440x900x24" ~/.local/bin/meibodesk-python installer/check.py \
            ~/.local/bin/meibodesk --screenshot build/installer/window.png

      - name: Install and check on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Remove-Item -Recurse -Force build/installer/MeiboDesk
          Start-Process (Get-Item build/installer/*.exe).FullName -Wait -ArgumentList "/VERYSILENT", "/SUPPRESSMSGBOXES"
          $folder = "$env:LOCALAPPDATA\Programs\MeiboDesk"
          & "$folder\meibodesk-python.cmd" installer/check.py "$folder\meibodesk.cmd" --screenshot build/installer/window.png

      - name: Install and check on macOS
        if: runner.os == 'macOS'
        run: |
          rm -r build/installer/disk
          hdiutil attach build/installer/*.dmg -mountpoint "$RUNNER_TEMP/disk"
          ditto "$RUNNER_TEMP/disk/MeiboDesk.app" "$RUNNER_TEMP/MeiboDesk.app"
          folder=$RUNNER_TEMP/MeiboDesk.app/Contents/Resources
          brew uninstall --force --ignore-dependencies libusb libomp  # as on a Mac without Homebrew
          "$folder/meibodesk-python" installer/check.py "$folder/meibodesk" --screenshot build/installer/window.png

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: MeiboDesk-${{ runner.os }}
          path: |
            build/installer/MeiboDesk-*
            build/installer/window.png
          compression-level: 0
