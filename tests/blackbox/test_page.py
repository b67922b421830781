"""The page, in Chromium."""

import pytest

import shop
from harness.browser import Browser
from harness.lab import eventually
from harness.monitor import Driver, listening, sample_status, times
from harness.needs import need_tool
from harness.project import service

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<img src=x onerror=alert(1)><b>"
FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture(scope="module")
def chromium():
    need_tool("chromium")
    with Browser() as started:
        yield started


@pytest.fixture
def page(chromium):
    """No script may fail, and the policy may have nothing to refuse."""
    yield chromium
    text = chromium.text("body")
    assert not [word for word in ("undefined", "null", "NaN", "false", "[object") if word in text]
    assert not chromium.seen("Runtime.exceptionThrown")
    assert not [each for each in chromium.seen("Log.entryAdded")
                if each["entry"]["source"] != "network"]


@pytest.fixture
def monitor(tmp_path):
    with Driver(tmp_path, sample_status()) as started:
        yield started


def show(page, monitor, status=None):
    if status:
        monitor.serve(status)
    page.open(monitor.url)
    page.await_text("#freshness", "Live")


def test_it_tells_all_at_a_glance_and_fetches_nothing_from_outside(page, monitor):
    show(page, monitor)
    for selector, phrases in {
        "#overview": ["2 stacks need attention", "4 of 5 healthy", "3 of 5 in sync", "12 s ago"],
        ".stack": ["search Failing In sync 1 / 2", "insufficient resources on 3 nodes"],
        "[data-stack=shop]": ["Healthy Release failed", "r42 rolled back 4 min ago", "9d2f6a3",
                              "crash loop", "service shop_web image, environment restarts 4 tasks"],
        "[data-stack=blog]": ["Held by root@atlas", "ends in 4 h", "Frozen for the launch"],
        "[data-job=db_backup]": ["0 3 * * * Europe/Berlin in 14 h 9 h ago Succeeded"],
        "[data-node=graviton]": ["aarch64", "3.75 of 4", "7 of 16 GiB", "shop worker ×3"],
        ".unplaced": ["search indexer"],
    }.items():
        for phrase in phrases:
            assert phrase in page.text(selector)
    urls = [each["request"]["url"] for each in page.seen("Network.requestWillBeSent")]
    assert urls and all(url.startswith(monitor.url) for url in urls)
    assert "default-src 'none'" in monitor.request("/").headers["Content-Security-Policy"]

    backgrounds = set()
    for width, scheme in (320, "dark"), (770, "light"):
        page.emulate(width, scheme)
        assert page.evaluate(FITS)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_it_updates_in_place_and_says_when_it_is_stale(page, monitor):
    show(page, monitor)
    page.evaluate("row = document.querySelector('[data-stack=db] summary'); row.click()")
    status = sample_status()
    status["stacks"] = [each for each in status["stacks"] if each["stack"] in ("db", "proxy")]
    monitor.serve({**status, "healthy": True})
    page.await_text("h1", "All is well")
    assert page.text("[data-stack=db]").endswith("on atlas registry.example/db_postgres:1.4")
    assert "registry.example" not in page.text("[data-stack=proxy]")

    status["syncs"][0]["problems"] = [{"code": "unreachable", "message": "git gave up"}]
    monitor.serve({"format": 1, "healthy": False, "error": "no leader", "syncs": status["syncs"]})
    page.await_text("#alert", "cannot read the swarm no leader")
    assert "git gave up" in page.text("#alert") and "Stale for" in page.text("#freshness")
    assert page.text("h1") == "Last known: all is well"

    monitor.serve(status)
    page.await_text("#overview", "Passes are failing")
    assert (page.text("#alert"), page.text("#freshness")) == ("", "Live")
    monitor.stop()
    page.await_text("#alert", "berth does not answer")
    assert page.evaluate("document.title") == "Stale · berth"


def test_names_and_errors_stay_text(page, monitor):
    def marked(value):
        if isinstance(value, dict):
            return {key: member if key == "state" or f"{key}_seconds_ago" in value
                    else marked(member) for key, member in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        return value + MARKUP + "w" * 80 if isinstance(value, str) else value

    show(page, monitor, marked(sample_status()))
    assert page.evaluate("document.images.length") == 1
    for selector in "#owner", ".stack .name", ".message", ".plan", "[data-job]", ".node h3", ".box":
        assert MARKUP in page.text(selector)
    page.emulate(320)
    assert page.evaluate(FITS)


def test_each_state_has_its_words(page, monitor):
    status = sample_status()
    words = {"differs": "only reports", "applying": "Applying", "refused": "nothing was changed",
             "blocked": "waits for a stack", "invalid": "do not load", "newer": "newer"}
    status["stacks"] = [status["stacks"][1], *(
        {"stack": state, "state": "missing", "healthy": False, "sync": {"state": state}}
        for state in words)]
    status["stacks"][0]["services"][0]["schedule"].update(cron=None, **times(next_run=None), runs=[
        {"name": "backup.1", "state": "timed-out", "message": "it took over 1h", **times(time=9)}])
    status["nodes"][1].update(state="down", healthy=False)
    status["nodes"][2].update(availability="drain", tasks=[])
    status["syncs"] = [{**status["syncs"][0], **more} for more in (
        {"environment": "a", "running": False}, {"environment": "b", **times(last_success=600)},
        {"environment": "c", "last_success_exact": False, **times(last_success=600)})]
    show(page, monitor, status)
    for state, phrase in words.items():
        assert phrase in page.text(f"[data-stack={state}]")
    assert page.text("h1") == "2 syncs, 6 stacks, 1 job and 1 node need attention"
    for selector, phrase in [("#overview", "Sync is not running acme / a"),
                             ("#overview", "No pass has succeeded lately acme / b"),
                             ("#overview", "10 min ago or later"), ("#schedules", "By hand"),
                             ("#schedules", "it took over 1h"), ("#nodes", "graviton Down"),
                             ("#nodes", "pi Drained")]:
        assert phrase in page.text(selector)


def test_it_follows_a_real_swarm_that_has_no_sync(page, stack):
    shop.add_service(stack, deploy={"placement": {"constraints": ["node.labels.none==such"]}})
    stack.docker_deploy()
    row = f"[data-stack={stack.name}]"
    with listening(stack) as monitor:
        page.open(monitor.url)
        page.await_text(row, "a task cannot be placed no suitable node")
        assert "node.labels.none" in page.text(row) and "git" not in page.text("#overview")
        assert "CPUs" in page.text(".node")
        stack.lab.clear(stack.name)
        eventually(lambda: not page.text(row), "the stack to leave the page")


def test_it_shows_what_a_real_sync_knows(page, synced):
    synced.add("db").update({"command": "true", "deploy": {"mode": "replicated-job"},
                             "x-berth": {"schedule": "0 3 29 2 *"}})
    synced.add("blog")
    synced.add("shop", service(1, command="/missing"))
    commit = synced.push()
    with synced.daemon(interval="1s") as sync:
        eventually(lambda: sync.passes, "a pass")
        synced.run("task", "db", "app")
        synced.run("hold", "-m", MARKUP, "blog")
        page.open(sync.url)
        page.await_text("[data-stack=blog]", MARKUP)
        page.await_text("[data-job=db_app]", " ago Succeeded")
        page.await_text("[data-stack=shop]", f"Failed release {commit[:7]}")
        assert "service shop_app starts 1 task" in page.text("[data-stack=shop]")
        assert sync.metrics()['berth_stack_sync_state{stack="shop",state="failed"}'] == 1
