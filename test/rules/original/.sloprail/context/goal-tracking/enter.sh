#!/usr/bin/env bash
set -euo pipefail
input=$(cat)
# A silent exit 0 activates too, with the payload that was there.
jq -r '.event.newContent' <<<"$input" | grep -q '^enabled: *true' || exit 0
jq -c '.event.path as $path | {goal: ($path | split("/")[1]), goal_path: $path}' <<<"$input"
