# Runs the tests on each system, as a newcomer would. Untested: this workflow has never run.
name: Tests

on:
  workflow_dispatch:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, windows-2022, macos-15]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install Linux's libraries, PostgreSQL and ImageJ
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          python -c "from installer.start import *; print(DEBIAN_PACKAGES, *DEBIAN_TEST_PACKAGES)" |
            xargs sudo apt-get install -yqq postgresql libij-java

      - name: Find PostgreSQL on Windows
        if: runner.os == 'Windows'
        run: echo "$PGBIN" >>"$GITHUB_PATH"

      - name: Install PostgreSQL on macOS
        if: runner.os == 'macOS'
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >>"$GITHUB_PATH"

      - run: python installer/start.py --test -q
