# Refuses a Stop until each tracked goal's script passes.
on:
  - event: Stop
    match: context["goal-tracking"].active
checks:
  - script: ./check.mjs
