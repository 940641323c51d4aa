"""The reference writer with faults built in. A table's name chooses its fault; other tables are right."""

import os
import sys
from base64 import b64encode
from dataclasses import replace
from decimal import Decimal

sys.path.insert(0, os.environ["REFERENCE_WRITER"])

from job import Job, Settings, create_session
from model import Column, Shape

HOUR = 3_600_000_000


def without(is_lost):
    return lambda events: [event for event in events if not is_lost(event)]


def with_value(column, change, lake_type=None):
    def retyped(shape):
        columns = (Column(c.name, lake_type) if c.name == column and lake_type else c for c in shape.columns)
        return replace(shape, columns=tuple(columns))

    def changed(event):
        value = event.after.get(column)
        after = event.after | ({column: change(value, event)} if value is not None else {})
        return replace(event, after=after, shape=retyped(event.shape))

    return lambda events: [changed(event) for event in events]


def redelivering_inserts():
    """Each later change to a row is followed by its insert once more."""
    inserts = {}

    def tamper(events):
        for event in events:
            yield event
            if event.operation == "insert":
                inserts[event.after["id"]] = event
            else:
                yield replace(inserts[event.before["id"]], offset=event.offset, timestamp=event.timestamp)

    return lambda events: list(tamper(events))


def keyed_by_all_columns(events):
    names = tuple(column.name for column in events[0].shape.columns)
    shape = Shape(events[0].shape.columns, names)
    return [replace(event, shape=shape, before=event.before or event.after) for event in events]


def unscaled(value, _event):
    return int(Decimal(value).scaleb(2))


# These change the events before the reference writer applies them.
TAMPERING = {
    "lost_update": without(lambda event: event.operation == "update"),
    "lost_delete": without(lambda event: event.operation == "delete"),
    "missing_row": without(lambda event: event.after.get("id") == "7"),
    "old_key": without(lambda event: event.new_key),
    "ignored_truncate": without(lambda event: event.operation == "truncate"),
    "late_insert": redelivering_inserts(),
    "resurrection": redelivering_inserts(),
    "deletes_last": lambda events: sorted(events, key=lambda event: event.operation == "delete"),
    "toast": lambda events: [replace(event, unchanged=frozenset()) for event in events],
    "keyless": keyed_by_all_columns,
    "microsecond": with_value("at", lambda at, event: str(int(at) + (event.after["id"] == "7"))),
    "time_unit": with_value("at", lambda at, _: str(int(at) // 1000)),
    "time_zone": with_value("at", lambda at, _: str(int(at) - 5 * HOUR)),
    "decimal_scale": with_value("amount", lambda *value: str(unscaled(*value))),
    "decimal_bytes": with_value(
        "amount", lambda *value: b64encode(unscaled(*value).to_bytes(2, signed=True)).decode(), "string"
    ),
}

WRITE = "hoodie.datasource.write"
BY_ZONE = {f"{WRITE}.partitionpath.field": "zone"}

# These hand every event to Hudi as a row, and leave the rest to its settings.
SETTINGS = {
    "tied_updates": {"hoodie.table.ordering.fields": "ts_ms"},
    "tied_delete": {"hoodie.table.ordering.fields": "ts_ms"},
    "text_ordering": {"hoodie.table.ordering.fields": "zone"},
    "backwards_ordering": {"hoodie.table.ordering.fields": "revision"},
    "partitioned_delete": BY_ZONE,
    "partition_move": BY_ZONE,
    "wide_record_key": {f"{WRITE}.recordkey.field": "id,v"},
    "append": {f"{WRITE}.operation": "bulk_insert"},
}


class FaultyJob(Job):
    def write_table(self, name, events):
        if name in SETTINGS:
            self.upsert(name, events)
        elif events := TAMPERING.get(name, list)(events):
            super().write_table(name, events)

    def upsert(self, name, events):
        def row_of(event):
            row = event.after or event.before
            cells = int(row["id"]), row.get("v"), row.get("zone"), int(row.get("revision") or 0)
            return *cells, event.origin.commit_time, event.operation == "delete"

        schema = "id int, v string, zone string, revision int, ts_ms long, _hoodie_is_deleted boolean"
        rows = self.spark.sparkContext.parallelize([row_of(event) for event in events], 1)
        options = {
            "hoodie.table.name": name,
            f"{WRITE}.recordkey.field": "id",
            f"{WRITE}.operation": "upsert",
            "hoodie.metadata.enable": "false",
        }
        # Like any job on a cluster, it shuffles its batch.
        frame = self.spark.createDataFrame(rows, schema).repartition(4 if name.startswith("tied") else 1)
        writer = frame.write.format("hudi").options(**options | SETTINGS[name]).mode("append")
        writer.save(f"{self.settings.lake}/{name}")


job = FaultyJob(create_session(), Settings.from_environment())
sys.exit(job.wait_for(job.start()))
