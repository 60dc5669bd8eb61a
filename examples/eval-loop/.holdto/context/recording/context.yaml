# Wakes on each evaluation, and ends once all of them are written up.
on:
  - event: PreCommandInvoke
    match: any(event.invocations, .bin == "eval")
enter: ./enter.sh
exit: ./exit.mjs
