"""Times the gap in a stop-first service when its registry is slow, with and without --pull-first."""

import sys
import tempfile
import threading
import time

from bench.relay import relay
from harness.berth import Stack
from harness.images import push_copy
from harness.lab import IMAGE, REGISTRY, Lab, why_no_lab

DELAY = 3.4  # of each request; a pull of an image whose layers are there has three or more
LONGEST_GAP = 2


def gap(stack, *flags):
    """The seconds for which the service has no running task."""
    applying = threading.Thread(target=stack.apply, args=flags)
    applying.start()
    missing = []
    while applying.is_alive():
        if not stack.running("app"):
            missing.append(time.monotonic())
        time.sleep(0.02)
    return missing[-1] - missing[0] if missing else 0


def main():
    host, port = REGISTRY.split(":")
    with tempfile.TemporaryDirectory() as directory, Lab() as lab, lab.entered(), \
            relay((host, 5002), (host, int(port)), DELAY):
        stack = Stack(directory, lab)
        app = stack.services["app"] = {"image": IMAGE, "command": "sleep 9999",
                                       "stop_signal": "SIGKILL"}
        stack.apply()
        for tag, flags in ("plain", ()), ("first", ("--pull-first",)):
            push_copy(tag)
            app["image"] = f"{host}:5002/box:{tag}"
            seconds = gap(stack, *flags)
            assert stack.container_spec("app")["Image"].startswith(app["image"])
            print(f"{' '.join(('apply', *flags)):20} no task for {seconds:.1f} s", flush=True)
    return None if seconds < LONGEST_GAP else f"the gap must be under {LONGEST_GAP} s"


if __name__ == "__main__":
    sys.exit(why_no_lab() or main())
