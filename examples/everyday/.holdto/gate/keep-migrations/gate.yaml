on:
  - event: PreFileUpdate
    match: event.path startsWith "migrations/"
  - event: PreFileDelete
    match: event.path startsWith "migrations/"
checks:
  - script: ./uncommitted.mjs
