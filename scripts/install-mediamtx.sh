#!/bin/sh
# The RTSP server for the tests. Debian has none, so it comes from conda-forge.
conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "mediamtx is missing. Install it (macOS: brew install mediamtx), or install micromamba, and try again." >&2
    exit 1
}
"$conda" create --quiet --yes --prefix "$PWD/.venv/tools" --override-channels --channel conda-forge mediamtx
