"""Checks against other people's software. `.ci/run` builds the programs and runs these."""

import os
from pathlib import Path

import pytest
from scripted_upstream import start  # noqa: F401

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def built():
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"


@pytest.fixture(scope="session")
def binary(built):
    return str(built / "reasoning-toolkit")
