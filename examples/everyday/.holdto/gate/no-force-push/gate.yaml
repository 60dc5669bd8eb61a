on:
  - event: PreCommandInvoke
    match: >-
      any(event.invocations, .bin == "git" and "push" in .argv
        and any(.argv, # matches "^(--force$|--mirror$|-[a-z]*f|\+)"))
checks:
  - script: ./refuse.sh
