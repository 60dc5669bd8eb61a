#!/usr/bin/env bash
set -uo pipefail
refuse() { jq -n --arg reason "$1" '{reason: $reason}'; exit 1; }
goal=$(jq -r '.context["goal-tracking"].payload.goal // empty')
[ -n "$goal" ] || exit 0
folder="$SR_GUARDRAIL_DIR/../../../goal/$goal"
script=$(sed -n 's/^script: *//p' "$folder/goal.yaml" 2>/dev/null)
script="$folder/${script:-verify.sh}"
[ -x "$script" ] || refuse "The goal $goal has no script to run."
"$script" || refuse "The goal $goal is not met yet."
