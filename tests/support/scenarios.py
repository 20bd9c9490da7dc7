# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the scenario programs, and reading their transcripts."""

import re
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Optional, Sequence

from support.paths import TOP
from support.port import Port
from support.process import attempt

Transcripts = dict[str, list[str]]


def scenarios_of(group: str) -> list[str]:
    source = TOP / f"tests/system/programs/verbs_{group}.c"
    return re.findall(r"^SCENARIO\((\w+)\)", source.read_text(), re.M)


def play(group: str, ports: Sequence[Port], *options: object,
         env: Optional[dict[str, str]] = None) -> Transcripts:
    """A line that starts with "!" says what was wanted in place of another."""
    done = attempt(f"verbs_{group}", *options,
                   *(port.device for port in ports), timeout=280, env=env)
    before, *parts = re.split(r"^== (\w+)\n", done.stdout, flags=re.M)
    assert parts and not before, done.stdout + done.stderr
    return {name: text.splitlines()
            for name, text in zip(parts[::2], parts[1::2])}


def check(transcript: list[str]) -> None:
    """The scenario has observed something, and all was as it wanted."""
    assert transcript and not transcript[-1].startswith("!"), (
        "\n".join(transcript[-12:]))


@contextmanager
def huge_pages(count: int) -> Iterator[None]:
    pool = Path("/proc/sys/vm/nr_hugepages")
    before = pool.read_text()
    pool.write_text(str(count))
    try:
        yield
    finally:
        pool.write_text(before)
