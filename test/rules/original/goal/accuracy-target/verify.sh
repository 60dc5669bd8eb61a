#!/usr/bin/env bash
[ "$(tail -n 1 "$(dirname "$0")/../../evals/metrics.jsonl" 2>/dev/null | jq '.accuracy >= 0.95')" = true ]
