# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Usage: manpages.py WEFT TEMPLATE FOLDER

Writes weft(1) from TEMPLATE, and a page for each first word of a command from
what the program WEFT says to --help.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Iterator

COMMANDS_MARK = ".. commands\n"


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    options: list[tuple[str, str, str]]  # name, value and meaning
    details: str


def ask(weft: str, *words: str) -> str:
    return subprocess.check_output([weft, *words, "--help"], text=True)


def read_commands(weft: str) -> Iterator[Command]:
    for name, summary in re.findall(r"^  (\S+(?: \S+)?)  +(.*)", ask(weft),
                                    re.M):
        head, options, *details = ask(weft, *name.split()).split("\n\n")
        yield Command(
            name, summary,
            head.splitlines()[0].removeprefix(f"Usage: weft {name} "),
            re.findall(r"^  (--\S+) (\S*) +(.*)", options, re.M),
            "\n\n".join(details))


def plain(text: str) -> str:
    """Text in which reStructuredText finds no markup."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", text)


def heading(title: str, rule: str) -> str:
    return f"{title}\n{rule * len(title)}"


def synopsis(command: Command) -> str:
    operands = re.sub(r"[A-Z]+", r"\\ *\g<0>*\\ ", plain(command.usage))
    return f"**weft {command.name}** {operands}".removesuffix("\\ ")


def describe(command: Command) -> Iterator[str]:
    yield plain(f"{command.summary[0].upper()}{command.summary[1:]}.")
    for indented, lines in groupby(command.details.splitlines(),
                                   lambda line: line.startswith(" ")):
        text = "\n".join(lines)
        yield f"::\n\n{text}" if indented else plain(text)


def list_options(command: Command) -> Iterator[str]:
    for name, value, meaning in command.options:
        value = f" *{plain(value)}*" if value else ""
        yield f"**{name}**{value}\n  {plain(meaning)}"


def page(word: str, commands: list[Command]) -> Iterator[str]:
    first, *others = commands
    title = f"weft-{word}"
    summary = (", ".join(command.name for command in commands) if others
               else plain(first.summary))

    yield f"{'=' * len(title)}\n{heading(title, '=')}"
    yield f"{'-' * len(summary)}\n{heading(summary, '-')}"
    yield ":Manual section: 1\n:Manual group: Weft"
    yield heading("SYNOPSIS", "=")
    yield "\n".join(f"| {synopsis(command)}" for command in commands)
    if others:
        for command in commands:
            yield heading(f"WEFT {command.name.upper()}", "=")
            yield from describe(command)
            yield from list_options(command)
    else:
        yield heading("DESCRIPTION", "=")
        yield from describe(first)
        yield heading("OPTIONS", "=")
        yield from list_options(first)
    yield heading("SEE ALSO", "=")
    yield r"**weft**\(1)"


def write(path: Path, text: str) -> None:
    path.write_bytes(subprocess.check_output(["rst2man", "--strict"],
                                             input=text.encode()))


def main(weft: str, template: str, folder: str) -> None:
    index = []

    for old in Path(folder).glob("weft-*.1"):
        old.unlink()
    for word, group in groupby(read_commands(weft),
                               lambda command: command.name.split()[0]):
        commands = list(group)
        write(Path(folder, f"weft-{word}.1"),
              "\n\n".join(page(word, commands)))
        index.append(f"**weft-{word}**\\(1)\n" + "".join(
            f"  | **{command.name}**: {plain(command.summary)}\n"
            for command in commands))
    write(Path(folder, "weft.1"),
          Path(template).read_text().replace(COMMANDS_MARK, "\n".join(index)))


if __name__ == "__main__":
    main(*sys.argv[1:])
