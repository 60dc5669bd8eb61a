#!/usr/bin/env bash
[ "$(jq -r '.gates["goal-verify"].status // "none"')" = pass ]
