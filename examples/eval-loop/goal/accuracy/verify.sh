#!/bin/sh
# Measures afresh, so that an invented run file counts for nothing. It starts in the project's root.
exec node evals/evaluate.mjs --at-least 0.9
