# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reading what `weft manage --json` and `weft event watch --json` print."""

import json
from typing import Any, Optional

from support.process import Process

Notice = dict[str, Any]


def notices(process: Process, **wanted: object) -> list[Notice]:
    """Those so far that have the wanted members; "kind" stands for "class"."""
    if "kind" in wanted:
        wanted["class"] = wanted.pop("kind")
    lines = process.output.splitlines(keepends=True)
    found = (json.loads(line) for line in lines
             if line.startswith("{") and line.endswith("\n"))
    return [notice for notice in found if wanted.items() <= notice.items()]


def wait_notice(process: Process, since: int = 0, **wanted: object) -> Notice:
    """Waits for such a notice, after the first `since` of them."""
    def first() -> Optional[Notice]:
        return next(iter(notices(process, **wanted)[since:]), None)

    return process.wait_until(first, f"a notice with {wanted}")


def wait_subscribed(watcher: Process, *classes: str) -> None:
    for name in classes:
        watcher.wait_for(f"^subscribed to {name} notices")
