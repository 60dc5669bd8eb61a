on:
  - event: PostFileWrite
    match: event.path startsWith "src/" and not event.seen
  - event: PostFileDelete
    match: event.path startsWith "src/" and not event.seen
enter: ./enter.sh
exit: ./exit.mjs
