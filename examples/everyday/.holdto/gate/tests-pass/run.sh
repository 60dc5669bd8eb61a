#!/bin/sh
cd "$SR_WORKSPACE" || exit 1
output=$("$@" 2>&1) && exit 0
echo "src/ has changed, and \`$*\` fails. Fix that before you stop."
printf '%s\n' "$output" | tail -n 30
exit 1
