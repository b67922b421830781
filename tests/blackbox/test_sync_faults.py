"""Whatever breaks under berth sync changes nothing, is told once, and heals."""

import shutil
import signal
import subprocess

import pytest

from harness.lab import eventually
from harness.project import service
from harness.proxy import Reply

OUTAGE = [("failed", "")]
HEALED = [("applied", "shop"), ("recovered", "")]


@pytest.fixture
def running(synced):
    """The stack is deployed, and a change to it is pushed."""
    synced.add("shop", service(user="1"))
    synced.push()
    synced.once()
    synced.inbox.take()
    synced.app("shop")["user"] = "2"
    synced.push()
    return synced


def test_a_repository_that_is_down(running):
    running.server.is_down = True
    before = running.versions()
    assert "cannot reach the repository" in running.once(status=1)
    assert "still cannot sync" in running.once(status=1)
    assert (running.inbox.take(), running.versions()) == (OUTAGE, before)
    with running.daemon() as sync:
        sync.await_passes()
        assert sync.request("/healthz").status == 200
        assert sync.status()["syncs"][0]["problems"][0]["code"] == "unreachable"
        running.server.is_down = False
        running.inbox.await_events(*HEALED)


def test_an_engine_that_is_down(running, proxy):
    proxy.handle = lambda request: None
    with running.daemon("-H", proxy.host) as sync:
        sync.await_passes()
        assert running.inbox.take() == OUTAGE and sync.log.count("error:") == 1
        proxy.handle = proxy.forward
        running.inbox.await_events(*HEALED)


def test_a_registry_that_is_down(running, proxy):
    def without_registry(request):
        if request.path.startswith("/distribution"):
            return Reply(500, b'{"message": "dial tcp: connect: connection refused"}')
        return proxy.forward(request)

    proxy.handle = without_registry
    for _ in range(2):
        assert "changes wait until the registry answers" in running.once("-H", proxy.host, status=1)
    assert (running.inbox.take(), running.user_of("shop")) == (OUTAGE, "1")
    running.once()
    assert running.inbox.take() == HEALED


def test_an_engine_that_goes_down_in_an_apply_is_no_failed_release(running, proxy):
    def until_the_update(request):
        if request.path.startswith("/services/") and request.method == "POST":
            proxy.handle = lambda request: None
            return None
        return proxy.forward(request)

    proxy.handle = until_the_update
    running.once("-H", proxy.host, status=1)
    running.run("unlock", "shop")
    running.once()
    assert (running.inbox.take(), running.user_of("shop")) == (sorted(OUTAGE + HEALED), "2")


def test_a_write_that_the_engine_refuses_is_tried_three_times(running, proxy):
    proxy.handle = lambda request: (
        Reply(500, b'{"message": "no"}') if request.path.startswith("/services/") and
        request.method == "POST" else proxy.forward(request))
    states = []
    for _ in range(4):
        proxy.requests.clear()
        running.once("-H", proxy.host, status=1)
        states.append(running.states()["shop"])
    assert states == ["differs", "differs", "failed", "failed"]
    assert (running.inbox.take(), proxy.writes) == ([("failed", "shop")], [])


@pytest.mark.parametrize("is_bad, stop, state", [
    (False, signal.SIGKILL, "completed"), (True, signal.SIGKILL, "paused"),
    (False, signal.SIGTERM, None), (True, signal.SIGTERM, None)])
def test_an_apply_that_is_cut_off_is_finished_by_the_next_pass(synced, proxy, is_bad, stop, state):
    """That comes at once, or when Swarm's update has reached `state`."""
    synced.add("shop", service(1))
    synced.push()
    synced.once()
    synced.inbox.take()
    synced.app("shop")["user"] = "2"
    if is_bad:
        synced.app("shop")["command"] = "/missing"
    synced.push()

    def kill_after_the_update(request):
        reply = proxy.forward(request)
        if request.path.startswith("/services/") and request.method == "POST":
            process.send_signal(stop)
        return reply

    proxy.handle = kill_after_the_update
    with synced.start(*synced.sync_arguments("--once", "-H", proxy.host)) as process:
        assert process.wait() == (-stop if stop == signal.SIGKILL else 1)
    assert synced.states() == {"shop": "applying"}
    synced.run("unlock", "shop")  # the lease would run out in 10 s
    eventually(lambda: state in (None, synced.lab.api("GET", "/services/shop_app")
                                 .get("UpdateStatus", {}).get("State")), "the update")
    synced.once(status=int(is_bad))
    assert synced.inbox.take() == [("failed" if is_bad else "applied", "shop")]
    assert synced.user_of("shop") == (None if is_bad else "2")
    assert len(synced.lab.running("shop_app")) == 1


def test_a_force_push_is_followed_by_its_content(running):
    running.once()
    running.inbox.take()
    before = running.versions()
    running.push("--amend")
    assert "the history was rewritten" in running.once()
    assert running.once() == ""
    assert running.versions()["shop_app"] == before["shop_app"] and running.inbox.take() == []


def test_a_damaged_checkout_is_made_anew(running):
    checkout = running.data / "checkout"
    damages = [
        lambda: (checkout / "shop.yml").write_text("services: {}"),
        lambda: (checkout / ".env").write_text("not an assignment"),
        lambda: (checkout / ".git" / "index.lock").touch(),
        lambda: (checkout / ".git" / "config").write_text("["),
        lambda: shutil.rmtree(checkout / ".git" / "objects"),
        lambda: shutil.rmtree(checkout / ".git"),
        lambda: (running.data / "last-pass.json").write_text("{"),
        lambda: shutil.rmtree(running.data),
    ]
    running.once()
    before = running.versions()
    for damage in damages:
        damage()
        assert running.once("--prune") == ""
    assert running.versions() == before


def test_a_full_disk(running):
    running.data = running.outside / "small"
    running.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "small", running.data], check=True)
    try:
        filler = running.data / "filler"
        filler.write_bytes(bytes(2 ** 20))
        with running.daemon("--prune") as sync:
            eventually(lambda: sync.passes > 2, "some passes")
            assert "No space left" in sync.log
            assert (running.inbox.take(), running.user_of("shop")) == (OUTAGE, "1")
            filler.unlink()
            running.inbox.await_events(*HEALED)
    finally:
        subprocess.run(["umount", running.data], check=True)


def test_a_record_of_a_newer_berth_is_left_alone(running):
    [config] = [config for config in running.lab.api("GET", "/configs")
                if "berth.sync" in config["Spec"]["Labels"]]
    config["Spec"]["Labels"]["berth.sync"] = '{"format": 2}'
    running.lab.api("POST", f"/configs/{config['ID']}/update?version={config['Version']['Index']}",
                    config["Spec"])
    before = running.versions()
    assert "synced by a newer berth" in running.once(status=1)
    assert running.versions() == before


def test_an_apply_that_is_always_cut_off_is_given_up(running, proxy):
    def kill_before_the_update(request):
        if request.path.startswith("/services/") and request.method == "POST":
            return process.kill()
        return proxy.forward(request)

    proxy.handle = kill_before_the_update
    statuses = []
    for _ in range(5):
        with running.start(*running.sync_arguments("--once", "-H", proxy.host)) as process:
            statuses.append(process.wait())
        running.run("unlock", "shop")
    assert statuses == [-signal.SIGKILL] * 4 + [1]
    assert (running.states(), running.inbox.take()) == ({"shop": "failed"}, [("failed", "shop")])
