"""Where a rollback should go, as docs/operating.md says."""

from dataclasses import dataclass


@dataclass
class Revision:
    number: int
    found: dict  # the stack before it
    wanted: dict
    changed: set
    failed: bool = False
    unfinished: bool = False
    given_up: str = ""  # the service that Swarm paused or rolled back, after --detach
    target: int = 0  # of a rollback with --to
    cancels_from: int = 0  # a rollback of failures cancels out with them

    @property
    def is_good(self):
        return not self.failed and not self.unfinished


def _counting(history):
    left = []
    for revision in history:
        if revision.cancels_from:
            left = [each for each in left if each.number < revision.cancels_from]
        else:
            left.append(revision)
    return left


def cancels_from(history, target):
    """The first revision that a rollback would cancel out with, or 0 if it counts by itself."""
    left = _counting(history)
    if not left or left[-1].is_good:
        return 0
    if not target:
        return before_last_apply(history)[1]
    good = [revision for revision in left if revision.is_good]
    return good[-1].number + 1 if good and target in (good[-1].number, good[-1].target) else 0


def before_last_apply(history):
    """The stack that a plain rollback wants, and the number of the oldest revision that tells."""
    left = _counting(history)
    if not left:
        return {}, 0
    oldest = left.pop()
    stack = dict(oldest.found)
    while left and left[-1].failed:
        oldest = left.pop()
        stack = {name: service for name, service in stack.items() if name not in oldest.changed}
        stack.update({name: oldest.found[name] for name in oldest.changed & oldest.found.keys()})
    return stack, oldest.number


def restored(deployed, target):
    """What a rollback to the target leaves: a job is neither changed nor brought back."""
    stack = {name: deployed.get(name) if service.is_job else service
             for name, service in target.items()}
    return {name: service for name, service in stack.items() if service}
