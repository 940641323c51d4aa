"""Keeps one lake table in step with its events."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from evolve import only_adds_columns
from fold import fold
from frames import lake_names
from hudi import HudiTable
from model import Column, Event, Row, Shape, WriterError

log = logging.getLogger("writer")

FORMAT = 1


@dataclass(frozen=True)
class Progress:
    """How far a table has come. It is stored in each Hudi commit, so it changes with the rows."""

    shape: Shape
    offset: int
    timestamp: int

    def covers(self, event: Event) -> bool:
        # The timestamp tells a record that is read again from one in a topic that was made anew.
        return event.offset <= self.offset and event.timestamp <= self.timestamp

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @staticmethod
    def from_json(text: str) -> "Progress":
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise WriterError(f"Its progress has format {stored['format']}. Use the writer that made it.")
        columns = tuple(Column(**column) for column in stored["shape"]["columns"])
        shape = Shape(columns, tuple(stored["shape"]["primary_key"]))
        return Progress(shape, stored["offset"], stored["timestamp"])


class Replica:
    def __init__(self, table: HudiTable) -> None:
        self.table = table
        stored = table.last_progress()
        self.progress = Progress.from_json(stored) if stored else None

    def apply(self, events: list[Event]) -> None:
        # After a crash Spark runs its last batch again, of which this table may have some or all.
        events = [event for event in events if not (self.progress and self.progress.covers(event))]
        truncates = [at for at, event in enumerate(events) if event.operation == "truncate"]
        for run in runs_of_one_shape(events[max(truncates, default=0) :]):
            self.commit(run)

    def commit(self, run: list[Event]) -> None:
        shape = run[-1].shape
        truncated = run[0].operation == "truncate"
        earlier = None if truncated else self.progress
        if not earlier or earlier.shape != shape:
            self.report_changed_names(shape)
        if earlier and not fits(earlier.shape, shape):
            log.info("%s: its columns have changed, so it is rewritten", self.table.name)
            self.table.rewrite(earlier.shape, shape, replace(earlier, shape=shape).to_json())

        def find(columns: tuple[Column, ...], rows: list[Row]) -> list[list[Row]]:
            return self.table.find(shape, columns, rows) if earlier and rows else [[] for _ in rows]

        changes = fold(shape, run[1:] if truncated else run, find)
        timestamp = max(self.progress.timestamp if self.progress else 0, *(event.timestamp for event in run))
        progress = Progress(shape, run[-1].offset, timestamp)
        self.table.write(changes, progress.to_json(), replace=truncated)
        self.progress = progress

    def report_changed_names(self, shape: Shape) -> None:
        for name, lake_name in lake_names(shape).items():
            if name != lake_name:
                log.warning(
                    "%s: the lake cannot name a column %r, so it is %s", self.table.name, name, lake_name
                )


def fits(old: Shape, new: Shape) -> bool:
    """Whether rows of the new shape can be written beside the stored ones."""
    return only_adds_columns(old, new) and lake_names(old).items() <= lake_names(new).items()


def runs_of_one_shape(events: list[Event]) -> Iterator[list[Event]]:
    """Splits where the table was altered. A truncate has no key, so it joins the run after it."""
    run: list[Event] = []
    for event in events:
        if run and run[-1].operation != "truncate" and run[-1].shape != event.shape:
            yield run
            run = []
        run.append(event)
    if run:
        yield run
