"""A test that cannot run says so loudly, and fails when CI=true."""

import os
import shutil

import pytest

from harness.lab import why_no_lab

THOROUGH = "BERTH_THOROUGH" in os.environ  # set by `make thorough`


def need(reason_against):
    if reason_against and os.environ.get("CI") == "true":
        pytest.fail(f"cannot run in CI: {reason_against}", pytrace=False)
    if reason_against:
        pytest.skip(reason_against)


def need_tool(name):
    need(None if shutil.which(name) else f"{name} is not installed; see docs/testing.md")


def need_lab():
    need(why_no_lab())
