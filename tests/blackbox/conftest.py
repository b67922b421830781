import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness.berth import Berth, Stack  # noqa: E402
from harness.kube import KubeLab, Pipelines, why_no_kube_lab  # noqa: E402
from harness.lab import Lab  # noqa: E402
from harness.needs import THOROUGH, need, need_lab  # noqa: E402
from harness.proxy import Proxy  # noqa: E402
from harness.served import ServedLab  # noqa: E402
from harness.tofu import Tofu  # noqa: E402

# The tests in these files run twice: on a Docker engine, and on `berth serve`.
ON_BOTH = {"directories", "encryption", "faults", "history", "images", "looking", "saved_plans",
           "takeover", "waiting"}
if THOROUGH:
    ON_BOTH |= {"changes", "engine", "lock", "property"}


def pytest_configure():
    """Under nohup, every child would inherit the ignored SIGHUP. A handler is not inherited."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_generate_tests(metafunc):
    chooses = any("swarm" in mark.args[0]
                  for mark in metafunc.definition.iter_markers("parametrize"))
    if (metafunc.module.__name__.removeprefix("test_") in ON_BOTH and
            "swarm" in metafunc.fixturenames and not chooses):
        metafunc.parametrize("swarm", ["lab", "served"], indirect=True)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped:
        terminalreporter.write_sep("!", f"{len(skipped)} TESTS DID NOT RUN", red=True, bold=True)
        for reason in sorted({report.longrepr[2] for report in skipped}):
            terminalreporter.write_line(reason, red=True)


@pytest.fixture
def berth(tmp_path):
    """The program, with no engine."""
    return Berth(tmp_path)


@pytest.fixture(scope="session")
def lab():
    """A swarm of one node. Its tests run one at a time, so each has all of its ports."""
    need_lab()
    with Lab() as started:
        yield started


@pytest.fixture(scope="session")
def served():
    """The same, but it is `berth serve`."""
    with ServedLab() as started:
        yield started


@pytest.fixture(scope="session")
def kube_lab():
    """Its tests are in one xdist group, so that only one cluster is started."""
    need(why_no_kube_lab())
    with KubeLab() as started:
        yield started


@pytest.fixture
def ci(tmp_path, kube_lab):
    return Pipelines(tmp_path, kube_lab)


@pytest.fixture
def swarm(request):
    return request.getfixturevalue(getattr(request, "param", "lab"))


@pytest.fixture
def stack(tmp_path, swarm):
    stack = Stack(tmp_path, swarm)
    yield stack
    swarm.clear(stack.name)


@pytest.fixture
def proxy(swarm):
    with Proxy(swarm.socket()) as started:
        yield started


@pytest.fixture
def offline_tofu(tmp_path):
    """OpenTofu with berth's providers, and no engine."""
    return Tofu(tmp_path)


@pytest.fixture
def tofu(tmp_path, lab):
    """The same on the lab. What the test leaves there is removed."""
    with lab.tidied():
        yield Tofu(tmp_path, lab.host())
