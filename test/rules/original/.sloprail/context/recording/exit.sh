#!/usr/bin/env bash
[ "$(jq -r '.gates["recording-verify"].status // "none"')" = pass ]
