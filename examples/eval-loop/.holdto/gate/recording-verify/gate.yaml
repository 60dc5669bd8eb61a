# Refuses a Stop until every evaluation so far is named in a Markdown file.
on:
  - event: Stop
    match: context.recording.active
checks:
  - script: ./check.mjs
