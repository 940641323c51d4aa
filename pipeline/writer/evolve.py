"""Works out what happened to a table's columns. Postgres logs no DDL, only each row's new shape."""

from model import Column, Shape


def earlier_columns(old: Shape, new: Shape) -> dict[str, Column]:
    """For each column of `new` that is not newly added, the column of `old` that it continues.

    Postgres keeps columns in order and adds at the end. So a new name in the place of a vanished
    one is a rename, if it has the same type or if a surviving column comes after it.
    """
    earlier = {column.name: column for column in old.columns}
    survivors = {column.name: earlier[column.name] for column in new.columns if column.name in earlier}
    vanished = gaps(old, survivors)
    renamed = {}
    for next_survivor, arrivals in gaps(new, survivors).items():
        candidates = vanished.get(next_survivor, [])
        for column in arrivals:
            alike = [candidate for candidate in candidates if candidate.source_type == column.source_type]
            if matches := alike or (candidates if next_survivor else []):
                renamed[column.name] = matches[0]
                candidates = candidates[candidates.index(matches[0]) + 1 :]
    return survivors | renamed


def gaps(shape: Shape, survivors: dict[str, Column]) -> dict[str | None, list[Column]]:
    """The other columns, by the survivor that they come before. The last ones are under None."""
    found: dict[str | None, list[Column]] = {}
    gap: list[Column] = []
    for column in shape.columns:
        if column.name in survivors:
            found[column.name], gap = gap, []
        else:
            gap.append(column)
    return found | {None: gap}


def only_adds_columns(old: Shape, new: Shape) -> bool:
    return old.primary_key == new.primary_key and new.columns[: len(old.columns)] == old.columns
