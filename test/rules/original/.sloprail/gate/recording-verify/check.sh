#!/usr/bin/env bash
set -uo pipefail
refuse() { jq -n --arg reason "$1" '{reason: $reason}'; exit 1; }
history=$(sr-session trajectory normalize --path "$(jq -r .transcriptPath)" --events PreCommandInvoke) ||
  refuse "The history is unreadable."
# This reads the older shape of event, under `fields`.
runs=$(jq -r '
  def blocks: .message.content | arrays | .[];
  [.[] | select(any(.events[].fields.invocations[]; .bin == "eval")) | blocks | select(.type == "tool_use") | .id] as $ids
  | .[] | blocks | select(.type == "tool_result" and (.tool_use_id | IN($ids[]))) | .content
' <<<"$history" | grep -E '^evals/runs/.*\.json$')
missing=
for run in $runs; do
  grep -rqF --include='*.md' "$run" "$SR_WORKSPACE" || missing="$missing $run"
done
[ -z "$missing" ] || refuse "Not written up yet:$missing."
