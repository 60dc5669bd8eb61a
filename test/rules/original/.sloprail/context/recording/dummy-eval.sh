#!/usr/bin/env bash
# Records the accuracy that it is given.
set -euo pipefail
mkdir -p evals/runs
run="evals/runs/$(($(ls evals/runs | wc -l) + 1)).json"
jq -nc --argjson accuracy "$1" '{accuracy: $accuracy}' | tee -a evals/metrics.jsonl >"$run"
echo "$run"
