"""Keeps one lake table in step with its events."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from evolve import only_adds_columns
from fold import fold
from frames import lake_names
from hudi import HudiTable
from model import Column, Event, Row, Shape
from progress import Progress, dump_progress, load_progress
from repeats import drop_repeats

log = logging.getLogger("writer")


class Replica:
    def __init__(self, table: HudiTable) -> None:
        self.table = table
        stored = table.last_progress()
        self.progress = load_progress(stored) if stored else None

    def apply(self, events: list[Event]) -> None:
        # After a crash Spark runs its last batch again, of which this table may have some or all.
        unseen = [event for event in events if not (self.progress and self.progress.covers(event))]
        for stretch in stretches_of_one_shape(unseen):
            earlier = self.progress
            fresh, mark = drop_repeats(stretch, earlier.mark if earlier else None)
            timestamp = max(earlier.timestamp if earlier else 0, *(event.timestamp for event in stretch))
            progress = Progress(self.shape_after(fresh), stretch[-1].offset, timestamp, mark)
            if fresh:
                self.commit(fresh, progress)
            self.progress = progress

    def shape_after(self, events: list[Event]) -> Shape:
        if not self.progress:
            return events[-1].shape
        stored = self.progress.shape
        shape = events[-1].shape if events else stored
        # A truncate does not say what the key is.
        is_truncate = bool(events) and events[-1].operation == "truncate"
        return stored if is_truncate and shape.columns == stored.columns else shape

    def commit(self, events: list[Event], progress: Progress) -> None:
        shape = progress.shape
        truncates = [at for at, event in enumerate(events) if event.operation == "truncate"]
        earlier = None if truncates else self.progress
        if not earlier or earlier.shape != shape:
            self.report_changed_names(shape)
        if earlier and not fits(earlier.shape, shape):
            log.info("%s: its columns have changed, so it is rewritten", self.table.name)
            self.table.rewrite(earlier.shape, shape, dump_progress(replace(earlier, shape=shape)))

        def find(columns: tuple[Column, ...], rows: list[Row]) -> list[list[Row]]:
            return self.table.find(shape, columns, rows) if earlier and rows else [[] for _ in rows]

        changes = fold(shape, events[truncates[-1] + 1 :] if truncates else events, find)
        self.table.write(changes, dump_progress(progress), replace=bool(truncates))

    def report_changed_names(self, shape: Shape) -> None:
        for name, lake_name in lake_names(shape).items():
            if name != lake_name:
                log.warning("%s: column %r is named %s in the lake", self.table.name, name, lake_name)


def fits(old: Shape, new: Shape) -> bool:
    """Whether rows of the new shape can be written beside the stored ones."""
    return only_adds_columns(old, new) and lake_names(old).items() <= lake_names(new).items()


def stretches_of_one_shape(events: list[Event]) -> Iterator[list[Event]]:
    """Splits the events where the table was altered. Each stretch becomes a commit."""
    stretch: list[Event] = []
    shape = None
    for event in events:
        if event.operation != "truncate":
            if shape and shape != event.shape:
                yield stretch
                stretch = []
            shape = event.shape
        stretch.append(event)
    if stretch:
        yield stretch
