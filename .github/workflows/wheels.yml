name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04 }
          - { os: ubuntu-24.04-arm }
          - { os: windows-2025 }
          - { os: macos-15, libomp: osx-arm64 }
          - { os: macos-15-intel, libomp: osx-64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Homebrew's libomp runs only on the macOS that built it, and conda-forge's on older ones too.
      - if: matrix.libomp
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.libomp
        env:
          PLATFORM: ${{ matrix.libomp }}
        run: |
          micromamba create -y --platform "$PLATFORM" -p "$RUNNER_TEMP/libomp" -c conda-forge llvm-openmp
          echo "LIBOMP_PREFIX=$RUNNER_TEMP/libomp" >> "$GITHUB_ENV"
      - uses: pypa/cibuildwheel@v4.4.0
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
