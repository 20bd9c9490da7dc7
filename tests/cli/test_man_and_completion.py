# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The manual pages and the shell's completion agree with --help."""

import re
import sys

import pytest

from support.paths import TOP
from support.process import run

PACKAGE = TOP / "scripts/package"
COMPLETE = """
    . "$0"
    COMP_WORDS=(weft "$@") COMP_CWORD=$#
    $(complete -p weft | sed 's/.*-F //; s/ .*//') weft "${COMP_WORDS[-1]}" \
        "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[@]}"
"""


@pytest.fixture(autouse=True)
def no_search_for_leaks(private_weft, monkeypatch):
    """It would take most of the time of these hundreds of runs."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture
def options():
    """Each command's name, and its options."""
    listed = run("weft", "--help").split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split("  ")[1] for line in listed.splitlines()]
    assert {"up", "doctor", "link down"} <= set(names)
    return {name: re.findall(r"^  (--\S+)",
                             run("weft", *name.split(), "--help"), re.M)
            for name in names}


def complete(line):
    return run("bash", "-c", COMPLETE, PACKAGE / "completion.bash",
               *line.split(" ")).split()


def test_the_pages_have_every_command_and_option(options, tmp_path):
    run(sys.executable, PACKAGE / "manpages.py", "weft",
        TOP / "firmware/cli/man/weft.1.rst", tmp_path)
    pages = {path.name: path.read_text().replace("\\-", "-")
             for path in tmp_path.iterdir()}

    for name, wanted in options.items():
        page = pages[f"weft-{name.split()[0]}.1"]
        sections = dict(re.findall(r"^\.SH (.*?)\n(.*?)(?=^\.SH)", page,
                                   re.M | re.S))
        section = sections.get(f"WEFT {name.upper()}") or sections["OPTIONS"]
        assert rf"\fB{name}\fP" in pages["weft.1"]
        assert rf"\fBweft {name}\fP" in sections["SYNOPSIS"]
        assert re.findall(r"\\fB(--\S+)\\fP", section) == wanted


def test_every_command_and_option_is_completed(options):
    assert set(complete("")) == {"--help", "--version",
                                 *(name.split()[0] for name in options)}
    assert set(complete("link ")) == {"--help", *(
        name.split()[1] for name in options if name.startswith("link "))}
    for name, wanted in options.items():
        assert complete(f"{name} --") == wanted


@pytest.mark.parametrize("line, offers", [
    ("doc", ["doctor"]),
    ("help link fl", ["flap"]),
    ("up star:4 --det", ["--detach"]),
    ("bma key 1 --protect o", ["on", "off"]),
    ("up ", []),  # which leaves files to the shell
    ("sideways ", []),
])
def test_completion(line, offers):
    assert complete(line) == offers
