# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Where things are."""

from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"


def shared(name: str) -> Path:
    """A sample that is kept outside the project; without it the test skips."""
    path = TOP.parent / "shared" / name
    if not path.exists():
        import pytest
        pytest.skip(f"the outside sample {name} is not here")
    return path
