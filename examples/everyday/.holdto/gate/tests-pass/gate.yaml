on:
  - event: Stop
    match: context["source-changed"].active
checks:
  - script: ./run.sh npm test
