"""One apply per stack."""

import re
import signal
import threading
from pathlib import Path

import pytest

import shop
from harness.lab import eventually
from harness.needs import THOROUGH


class Gate:
    """Holds back an apply's writes to services, so that it keeps the lock for as long as wanted."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.reached, self.opened = threading.Event(), threading.Event()
        proxy.handle = self

    def __call__(self, request):
        if request.method != "GET" and request.path.startswith("/services"):
            self.reached.set()
            self.opened.wait()
        return self.proxy.forward(request)


@pytest.fixture
def holder(stack, proxy, request):
    """An apply that has the lock, and has written `first` but for the gate, and not `second`."""
    shop.add_service(stack, "first", deploy={"replicas": 0}, user="holder")
    shop.add_service(stack, "second", deploy={"replicas": 0}, user="holder", depends_on=["first"])
    gate = Gate(proxy)
    stack.save()
    with stack.start("apply", "--yes", "-H", proxy.host, "--request-timeout", "5m",
                     stack.name, prefix=getattr(request, "param", ())) as process:
        assert gate.reached.wait(60)
        process.gate = gate
        yield process
        gate.opened.set()
        process.kill()
    proxy.await_idle()  # or the write at the gate could come after the stack is cleared


def users(stack):
    return {stack.container_spec(key)["User"] for key in stack.names("services")}


def set_users(stack, user):
    for service in stack.services.values():
        service["user"] = user


def test_a_second_apply_waits_past_the_lease_and_then_plans_again(stack, holder):
    set_users(stack, "waiter")
    errors = stack.apply("--lock-timeout", "12s", status=1).stderr
    assert re.search(rf"the stack is locked by \S+@\S+ \(pid {holder.pid}, since", errors)
    assert f"pid {holder.pid}" in stack.verb("status").stdout

    with stack.start("apply", "--yes", stack.name) as waiter:
        assert any("held by" in line for line in waiter.stderr)
        holder.gate.opened.set()
        assert "The stack has changed meanwhile" in waiter.stderr.read()
    assert (holder.wait(), waiter.returncode) == (0, 0)
    assert users(stack) == {"waiter"}


def test_a_killed_holder_is_taken_over(stack, holder):
    holder.kill()
    stack.apply("--lock-timeout", "14s")
    assert stack.changes() == {}


def test_a_holder_that_stalls_and_wakes_writes_nothing_more(stack, holder, proxy):
    holder.send_signal(signal.SIGSTOP)
    holder.gate.opened.set()
    eventually(lambda: stack.names("services") == ["first"], "the write in flight")
    set_users(stack, "successor")
    stack.apply()

    proxy.requests.clear()
    holder.send_signal(signal.SIGCONT)
    assert "nothing more is written" in holder.communicate()[1]
    assert holder.returncode == 1
    assert [write.path for write in proxy.writes if "/configs/" not in write.path] == []
    assert users(stack) == {"successor"}
    assert "was not locked" in stack.verb("unlock").stdout


def test_unlock_frees_it_at_once(stack, holder):
    holder.kill()
    assert f"(pid {holder.pid}" in stack.verb("unlock").stdout
    stack.apply("--lock-timeout", "0")


def deliver(process, number):
    process.send_signal(number)
    status = Path(f"/proc/{process.pid}/status")
    while process.poll() is None and not re.search(r"ShdPnd:\s0+\n", status.read_text()):
        pass


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGHUP], [signal.SIGTERM] * 2],
                         ids=["Ctrl-C", "a lost terminal", "as timeout sends it"])
def test_an_interrupt_starts_no_new_step_and_frees_the_lock(stack, holder, signals):
    for number in signals:
        deliver(holder, number)
    holder.gate.opened.set()
    errors = holder.communicate()[1]
    assert f"created service {stack.full('first')}" in errors
    assert f"1 change was not made ({stack.full('second')})" in errors
    assert holder.returncode == 1
    stack.apply("--lock-timeout", "0")


@pytest.mark.parametrize("holder", [["nohup"]], indirect=True, ids=["nohup"])
def test_an_apply_that_is_meant_to_outlive_its_terminal_does(stack, holder):
    deliver(holder, signal.SIGHUP)
    holder.gate.opened.set()
    assert f"created service {stack.full('second')}" in holder.communicate()[1]
    assert holder.returncode == 0


def test_a_second_interrupt_ends_the_program(holder):
    def has_ended():
        holder.send_signal(signal.SIGINT)
        return holder.poll() is not None

    eventually(has_ended, "the end, although a write is in flight")
    assert holder.returncode == -signal.SIGINT


def test_pairs_of_concurrent_applies_leave_no_mix(stack):
    for number in range(6):
        shop.add_service(stack, f"app{number}", deploy={"replicas": 0}, user="$WHO",
                         configs=["who"])
    stack.file["configs"] = {"who": {"environment": "WHO"}}
    stack.save()
    for pair in range(20 if THOROUGH else 6):
        names = [f"a{pair}", f"b{pair}"]
        applies = [stack.start("apply", "--yes", stack.name, env={"WHO": name}) for name in names]
        outputs = [process.communicate() for process in applies]
        assert [process.returncode for process in applies] == [0, 0], outputs
        [winner] = users(stack)
        assert winner in names and stack.changes(env={"WHO": winner}) == {}
