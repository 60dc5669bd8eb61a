on:
  - event: Stop
    match: context.recording.active
require:
  - context: recording
checks:
  - script: ./check.sh
