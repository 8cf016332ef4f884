#!/bin/sh
# Installs the built wheel with uv on the newest Python that pyproject.toml lists, with the newest dependencies.
# Then runs the given tests on that wheel, away from the checkout's own source.
set -eu
version=$(sed -n 's/.*Programming Language :: Python :: \(3\.[0-9]*\).*/\1/p' pyproject.toml | tail -n 1)
uv=$PWD/.venv/bin/uv
export PATH="$PATH:$PWD/.venv/tools/bin"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python=$version  # uv finds or fetches it
if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    "$conda" create --quiet --yes --prefix "$work/python" --override-channels --channel conda-forge "python=$version"
    python=$work/python/bin/python
fi

mkdir "$work/source" "$work/tests"
cp -R logipar pyproject.toml README.md LICENSE "$work/source"
"$uv" build --quiet --wheel --python "$python" --out-dir "$work" "$work/source"
"$uv" venv --quiet --python "$python" "$work/venv"
"$uv" pip install --quiet --python "$work/venv/bin/python" "$(echo "$work"/*.whl)[dev]"

cp -R tests benchmarks scripts rules examples pyproject.toml "$work/tests"
cd "$work/tests"
OMP_NUM_THREADS=1 "$work/venv/bin/pytest" -q -n 2 --dist worksteal "$@"
