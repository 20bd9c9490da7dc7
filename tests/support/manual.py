# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The manual's examples, and a shell that follows them as a reader would."""

import re
import shlex
import textwrap
from pathlib import Path

from support.paths import TOP
from support.process import Process

PAGES = [TOP / "README.md", *sorted((TOP / "Documentation").glob("*.md"))]
_BLOCK = re.compile(r"^```\w*\n((?:.*\n)*?)```$|"
                    r"(?<=\n\n)((?:    .*\n|\n(?=    ))+)", re.M)

# A reader waits for opensm, and tries again if a server was not ready.
_READER = r"""
exec 2>&1
sudo() { "$@"; }
opensm() {
    local name=$(mktemp -p .)
    OSM_CACHE_DIR=${OSM_CACHE_DIR-$PWD} command opensm "$@" -d2 \
        -f "$PWD/$name.log" --pidfile "$PWD/$name.pid"
    patiently "grep -qs 'SUBNET UP' $name.log"
}
patiently() {
    local end=$((SECONDS + 40))
    until eval "$1"; do
        ((SECONDS < end)) || { echo "this failed: $1"; exit 1; }
        sleep 0.3
    done
}
tidy_up() {
    local pids=$(jobs -p; cat ./*.pid 2>/dev/null)
    for pid in $pids; do
        # opensm ignores a request to end once its card has gone.
        kill -KILL $pid 2>/dev/null
        while kill -0 $pid 2>/dev/null; do sleep 0.1; done
    done
    [ -n "$borrowed" ] || ! weft status &>/dev/null || weft down
}
! weft status &>/dev/null || borrowed=yes
trap tidy_up EXIT
"""


def examples(page: Path) -> list[str]:
    return [textwrap.dedent(fenced or indented)
            for fenced, indented in _BLOCK.findall(page.read_text())]


def example(page: str, start: str) -> str:
    """The one block of a page that starts like this."""
    text, = (text for text in examples(TOP / "Documentation" / page)
             if text.startswith(start))
    return text


def follow(directory: Path, *texts: str, **env: str) -> str:
    """Runs the lines, and ends what they have started. Returns the output."""
    script = _READER
    for line in "\n".join(texts).splitlines():
        if line.endswith("&"):
            script += f"{line}\n"
        elif line:
            script += f"patiently {shlex.quote(line)}\n"
    with Process("bash", "-c", script, cwd=directory, env=env) as shell:
        return shell.finish(110)
