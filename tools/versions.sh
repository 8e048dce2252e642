#!/usr/bin/env bash
# Runs the tests on the oldest Python with the oldest dependencies that pyproject.toml allows, and on
# the newest with the newest. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

for pair in 3.11:lowest-direct 3.14:highest; do
    python=$folder/${pair%:*}/bin/python
    uv venv --quiet --python "${pair%:*}" "$folder/${pair%:*}"
    uv pip install --quiet --python "$python" --resolution "${pair#*:}" --compile-bytecode \
        --all-extras -r pyproject.toml .
    # What the tests alone need is added around the versions chosen above.
    uv pip install --quiet --python "$python" --group dev
    uv pip list --python "$python" | grep -iE '^(numpy|scipy|polars|scikit-learn|dask|pyspark|onnx) '
    "$python" -m pytest -q "$@"
done
