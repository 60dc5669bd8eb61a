"""The log of test events for Python runners. The events are those of events.ts."""

import hmac
import json
import os
import re
import sys
import time
from typing import Optional


class Log:
    def __init__(self, folder: str) -> None:
        self.keep_going = bool(os.environ.get("HOLDTO_KEEP_GOING"))
        self._folder = folder
        # Tests patch these.
        self._write, self._dumps, self._sign, self._getpid = os.write, json.dumps, hmac.digest, os.getpid
        self._open()

    def _open(self) -> None:
        self._process, self._index, self._key = self._getpid(), 0, os.urandom(16).hex().encode()
        name = f"{time.monotonic_ns()}-{self._process}.jsonl"
        self._descriptor = os.open(os.path.join(self._folder, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        pipe = os.open(os.path.join(self._folder, "keys"), os.O_WRONLY | os.O_NONBLOCK)
        self._write(pipe, b"%s %s\n" % (name.encode(), self._key))
        os.close(pipe)

    def __call__(self, event: str, **fields: object) -> None:
        present = {key: value for key, value in fields.items() if value is not None}
        if self._getpid() != self._process:
            self._open()
        line = self._dumps({"event": event, **present}).encode()
        signature = self._sign(self._key, b"%d %s" % (self._index, line), "sha256").hex()
        self._index += 1
        self._write(self._descriptor, b"%s\t%s\n" % (line, signature.encode()))


CURRENT: Optional[Log] = None


def current_log() -> Optional[Log]:
    """The log of this process, whether or not it is a runner. None when no test inventory is being collected."""
    global CURRENT
    if CURRENT is None and os.environ.get("HOLDTO_INVENTORY"):
        CURRENT = Log(os.environ["HOLDTO_INVENTORY"])
    return CURRENT


def start_runner(name: str) -> Optional[Log]:
    """Says that this process is a runner. None when no test inventory is being collected."""
    log = current_log() if os.environ.get("HOLDTO_INVENTORY") else None
    if log is None:
        return None
    log("runner", name=name, program=sys.executable)
    _hide_from_children()
    return log


def _hide_from_children() -> None:
    """Tests that start a runner of their own must not add to the test inventory."""
    env = os.environ
    folder = env.pop("HOLDTO_PLUGINS", "\0")
    for name in ("PATH", "PYTHONPATH"):
        env[name] = os.pathsep.join(part for part in env.get(name, "").split(os.pathsep) if not part.startswith(folder))
    env["NODE_OPTIONS"] = env.get("NODE_OPTIONS", "").replace(env.pop("HOLDTO_NODE_FLAGS", "\0"), "").strip()
    env["PYTEST_ADDOPTS"] = re.sub(r"--junitxml=\S*holdto-fallback\.xml\S*", "", env.get("PYTEST_ADDOPTS", "")).strip()
    for name in ("PYTHONPATH", "NODE_OPTIONS", "PYTEST_ADDOPTS"):
        if not env[name]:
            del env[name]
    for name in ("HOLDTO_INVENTORY", "HOLDTO_KEEP_GOING", "HOLDTO_NODE"):
        env.pop(name, None)
