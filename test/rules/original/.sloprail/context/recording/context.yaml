on:
  - event: PreCommandInvoke
    match: any(event.invocations, .bin == "eval")
enter: ./enter.sh
exit: ./exit.sh
