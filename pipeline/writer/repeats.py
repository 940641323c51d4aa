"""Drops what Debezium sends a second time: after a crash it resumes from its last stored position.

Applying those events again would double the rows of a table without a key, and could move the
wrong TOAST value in a key change. Positions in the log never order anything here. They only
identify repeats, at the start of a new run of the connector, and when in doubt an event is kept.
"""

from dataclasses import dataclass, replace
from hashlib import sha256

from model import Event, Origin


@dataclass(frozen=True)
class Mark:
    """The last event that was kept."""

    origin: Origin
    latest_commit_time: int
    # The rows of a COPY share an LSN, so a repeat among them is known by the first and by counting.
    first_at_lsn: str | None
    count_at_lsn: int
    still_to_skip: int = 0


def drop_repeats(events: list[Event], mark: Mark | None) -> tuple[list[Event], Mark | None]:
    kept = []
    for event in events:
        origin = event.origin
        if mark and origin.run != mark.origin.run:
            if origin.initial_snapshot:
                # The snapshot has started over, and lacks the rows deleted since the last attempt.
                kept.append(replace(event, operation="truncate"))
            elif comes_before(origin, mark):
                continue
            elif same_lsn(origin, mark.origin) and fingerprint(event) == mark.first_at_lsn:
                mark = replace(mark, origin=origin, still_to_skip=mark.count_at_lsn)
            else:
                mark = replace(mark, first_at_lsn=None, still_to_skip=0)
        if mark and mark.still_to_skip and same_lsn(origin, mark.origin):
            mark = replace(mark, still_to_skip=mark.still_to_skip - 1)
        else:
            kept.append(event)
            mark = advance(mark, event)
    return kept, mark


def comes_before(origin: Origin, mark: Mark) -> bool:
    """LSNs rise only within a transaction. Between two, both the log and the clock must agree."""
    last = mark.origin
    if origin.lsn is None or last.lsn is None:
        return False
    if origin.transaction == last.transaction:
        return origin.lsn < last.lsn
    return origin.previous_commit < last.previous_commit and origin.commit_time <= mark.latest_commit_time


def same_lsn(one: Origin, other: Origin) -> bool:
    return one.lsn is not None and (one.transaction, one.lsn) == (other.transaction, other.lsn)


def advance(mark: Mark | None, event: Event) -> Mark:
    origin = event.origin
    if mark and same_lsn(origin, mark.origin):
        return replace(mark, origin=origin, count_at_lsn=mark.count_at_lsn + 1)
    latest = max(origin.commit_time, mark.latest_commit_time if mark else 0)
    return Mark(origin, latest, fingerprint(event), 1)


def fingerprint(event: Event) -> str:
    return sha256(ascii((event.operation, event.before, event.after)).encode()).hexdigest()
