"""Where a rollback should go, as docs/operating.md says."""

from dataclasses import dataclass


@dataclass
class Revision:
    number: int
    found: dict  # the stack before it
    wanted: dict
    changed: set
    failed: bool = False
    is_undo: bool = False  # by --atomic, or by a rollback without --to


def before_last_apply(history):
    """The stack that a plain rollback wants, and the number of the oldest revision that tells."""
    left = list(history)
    while len(left) > 1 and left[-1].is_undo and not left[-1].failed and left[-2].failed:
        left.pop()
        while left and left[-1].failed:
            left.pop()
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
