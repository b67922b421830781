"""Takes a picture of the page: of a listener on loopback, or else of a made-up swarm."""

import argparse
import contextlib
import tempfile
from pathlib import Path

from harness.browser import Browser
from harness.monitor import Driver, sample_status

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--url", help="such as http://127.0.0.1:8080/")
parser.add_argument("--width", type=int, default=1120)
parser.add_argument("--scale", type=float, default=1)
parser.add_argument("--scheme", choices=["light", "dark"], default="light")
options = parser.parse_args()

with contextlib.ExitStack() as stack:
    directory = stack.enter_context(tempfile.TemporaryDirectory())
    browser = stack.enter_context(Browser())
    browser.open(options.url or stack.enter_context(Driver(directory, sample_status())).url)
    browser.emulate(options.width, options.scheme, options.scale)
    browser.await_text("#freshness", "Live")
    options.file.write_bytes(browser.screenshot())
