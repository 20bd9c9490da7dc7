# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A stock opensm, with its files in a folder of its own."""

import re
import tempfile
from pathlib import Path

from support.port import Port
from support.process import DEADLINE, Process


class Opensm(Process):
    """
    Periodic sweeps are off, so that an idle fabric is silent; "-s", N turns
    them on. config is the text of an opensm.conf.
    """

    def __init__(self, port: Port, *arguments: object, config: str = ""):
        self.port = port
        self.directory = Path(tempfile.mkdtemp(prefix="opensm-"))
        self._log_path = self.directory / "opensm.log"
        self._log_path.touch()
        (self.directory / "opensm.conf").write_text(config)
        # -d2 writes each line of the log at once.
        super().__init__(
            "opensm", "-F", self.directory / "opensm.conf", "-d2", "-s", 0,
            "-g", hex(port.guid), "-f", self._log_path, *arguments,
            env={"OSM_CACHE_DIR": str(self.directory),
                 "OSM_TMP_DIR": str(self.directory)})

    @property
    def log(self) -> str:
        return self._log_path.read_text(errors="replace")

    def wait_log(self, pattern: str, since: int = 0,
                 timeout: float = DEADLINE) -> "re.Match[str]":
        """Waits for a match in the log; since is an earlier len(log)."""
        return self.wait_until(
            lambda: re.search(pattern, self.log[since:], re.M),
            f"{pattern!r} in its log", timeout)

    def wait_up(self, since: int = 0) -> None:
        self.wait_log("SUBNET UP", since, 2 * DEADLINE)

    def errors(self) -> list[str]:
        return re.findall(r"^.*\bERR\b.*$", self.log, re.M)
