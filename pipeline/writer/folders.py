"""Which folder of the lake each source table gets."""

import re

from model import WriterError


class Folders:
    def __init__(self, declared: dict[str, dict[str, str]]) -> None:
        self.declared = declared
        self.owners: dict[str, tuple[str, str]] = {}

    def of(self, table: tuple[str, str]) -> str:
        schema, name = table
        folder = self.declared.get(schema, {}).get(name) or usual_folder(schema, name)
        owner = self.owners.setdefault(folder, table)
        if owner != table:
            raise WriterError(
                f"The tables {owner} and {table} would share the folder {folder}."
                " Give one of them another in CDC_FOLDERS."
            )
        return folder


def usual_folder(schema: str, name: str) -> str:
    plain = name if schema == "public" else f"{schema}.{name}"
    # Hadoop would read these characters as a folder, a pattern or part of an address.
    return re.sub(r"^\.|[/\\:*?\[\]{},%#]", lambda match: f"%{ord(match[0]):02X}", plain)
