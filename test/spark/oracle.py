"""Keeps a table as it is now, with the rows that Spark reads from it."""

import json
import shutil

from pyspark.sql import types


def plain(value, kind):
    """The value as the reader under test should give it, with longs as text."""
    if value is None:
        return None
    match kind:
        case types.StructType():
            return {field.name: plain(value[field.name], field.dataType) for field in kind}
        case types.ArrayType():
            return [plain(item, kind.elementType) for item in value]
        case types.MapType():
            return {key: plain(item, kind.valueType) for key, item in value.items()}
        case types.TimestampType() | types.TimestampNTZType():
            text = value.isoformat(timespec="microseconds").rstrip("0").rstrip(".")
            return text + ("Z" if kind == types.TimestampType() else "")
        case types.DecimalType():
            return format(value, "f")
        case types.BinaryType():
            return value.hex()
        case types.LongType() | types.DateType():
            return str(value)
        case types.DoubleType() if value != value:
            return "NaN"
    return value


def keep(frame, path, folder, name):
    shutil.copytree(path, f"{folder}/lake/{name}")
    if frame is None:
        return
    meta = [
        column for column in frame.columns if column.startswith("_hoodie_") and column != "_hoodie_is_deleted"
    ]
    frame = frame.drop(*meta)
    with open(f"{folder}/{name}.json", "w") as file:
        json.dump([plain(row, frame.schema) for row in frame.collect()], file)


def every_type(key, text="'naïve ☃'"):
    """A row of edge values, as SQL."""
    return f"""SELECT {key} id, {text} text, true flag, -9223372036854775807L big, 1.5F single,
        double('NaN') odd, 0.1D tenth, -0.01BD small, -1234567890123456789012345678.0123456789BD wide,
        X'00ff80' bytes, DATE'1969-12-31' day, TIMESTAMP'2262-04-12 01:02:03.000001' moment,
        TIMESTAMP_NTZ'1969-12-31 23:59:59.999999' wall, array(1, 2) numbers,
        array(named_struct('only', 7)) singles, map('k', array(named_struct('inner', array(1)))) deep,
        map('a', 1.25BD, 'b', NULL) prices,
        named_struct('at', TIMESTAMP'2020-01-01 00:00:00.5', 'tags', array(array('x'), array())) nested"""
