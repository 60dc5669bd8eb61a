# Tracks each goal that is written enabled, until all are met.
on:
  # Before the write, so that the pin is taken at once.
  - event: PreFileWrite
    match: event.path matches "^goal/[^/]+/goal\.yaml$"
  # At a Stop, for a write that could not be foreseen.
  - event: PostFileWrite
    match: event.path matches "^goal/[^/]+/goal\.yaml$"
enter: ./enter.mjs
exit: ./exit.mjs
# All that decides whether a goal is met.
pin: [goal/*/*.sh, eval, evals/*.mjs, evals/cases.jsonl]
