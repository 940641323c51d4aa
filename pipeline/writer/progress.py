"""How far a table has come. It is stored in each Hudi commit, so it changes only with the rows."""

import json
from dataclasses import asdict, dataclass

from model import Column, Event, Origin, Shape, WriterError
from repeats import Mark

FORMAT = 1


@dataclass(frozen=True)
class Progress:
    shape: Shape
    offset: int
    timestamp: int
    mark: Mark | None

    def covers(self, event: Event) -> bool:
        # The timestamp tells a record that is read again from one in a topic that was made anew.
        return event.offset <= self.offset and event.timestamp <= self.timestamp


def dump_progress(progress: Progress) -> str:
    return json.dumps({"format": FORMAT, **asdict(progress)})


def load_progress(text: str) -> Progress:
    stored = json.loads(text)
    if stored["format"] != FORMAT:
        raise WriterError(f"Its progress has format {stored['format']}. Use the writer that made it.")
    shape, mark = stored["shape"], stored["mark"]
    return Progress(
        Shape(tuple(Column(**column) for column in shape["columns"]), tuple(shape["primary_key"])),
        stored["offset"],
        stored["timestamp"],
        mark and Mark(**mark | {"origin": Origin(**mark["origin"])}),
    )
