"""Says which doctests a process finds and what they ask, whoever goes on to run them."""

import hashlib
import os
from typing import Any

from holdto_log import current_log


def join(doctest: Any) -> None:
    make = doctest.DocTest.__init__

    def make_and_report(test: Any, *args: Any, **named: Any) -> None:
        make(test, *args, **named)
        log = current_log() if test.examples and test.filename and os.path.isfile(test.filename) else None
        if log is None:
            return
        file = os.path.abspath(test.filename)
        if not file.endswith(".py"):
            return log("support", file=file)
        asked = ascii([(example.source, example.want) for example in test.examples])
        log("doctest", file=file, name=str(test.name), digest=hashlib.sha256(asked.encode()).hexdigest()[:16])

    doctest.DocTest.__init__ = make_and_report
