"""Times `berth render --check` beside sha256sum over the same source and output, in turn."""

import statistics
import subprocess
import sys
import tempfile

from bench import seconds
from harness.berth import Berth

FILES = 10000
ROUNDS = 11
ALLOWED_RATIO = 2

TEMPLATE = """\
server {
    listen ${port};
    server_name site%d.${domain};
%%{ for host in hosts ~}
    upstream ${lower(host)};
%%{ endfor ~}
    access_log /var/log/access.log combined;
}
"""


def main():
    with tempfile.TemporaryDirectory() as directory:
        berth = Berth(directory)
        berth.environment.pop("G_SLICE")
        berth.write("vars.yml", {"port": 8080, "domain": "example", "hosts": ["A", "B", "C"]})
        names = [f"{number // 100}/{number}.conf" for number in range(FILES)]
        for number, name in enumerate(names):
            berth.write(f"src/{name}", TEMPLATE % number)
        render = ("render", "src", "out", "--var-file", "vars.yml")
        berth.run(*render)

        # The peer is handed its list of files, which berth has to find for itself.
        peer = ["sha256sum", *(f"{top}/{name}" for top in ("src", "out") for name in names)]
        rounds = [(seconds(lambda: berth.run(*render, "--check")),
                   seconds(lambda: subprocess.run(peer, cwd=directory, check=True,
                                                  stdout=subprocess.DEVNULL)))
                  for _ in range(ROUNDS)]

    checking, hashing = map(statistics.median, zip(*rounds))
    print(f"{FILES} small templates, median of {ROUNDS} runs:")
    print(f"  sha256sum           {hashing * 1000:7.0f} ms")
    print(f"  berth render --check{checking * 1000:7.0f} ms{checking / hashing:7.2f}x")
    return None if checking <= ALLOWED_RATIO * hashing else f"the limit is {ALLOWED_RATIO}x"


if __name__ == "__main__":
    sys.exit(main())
