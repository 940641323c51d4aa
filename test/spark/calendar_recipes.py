"""Files in the hybrid Julian and Gregorian calendar, which Spark calls LEGACY."""

import json
import shutil
from functools import partial
from pathlib import Path

from hudi_recipes import MERGE_ON_READ, Table, operation

DAYS = [
    *["0001-01-01", "0100-02-28", "0100-03-01", "0200-03-01", "0300-02-28", "0300-03-01", "0400-02-29"],
    *["1000-02-28", "1000-03-01", "1500-02-28", "1500-03-01", "1500-06-15", "1582-10-04", "1582-10-15"],
    *["1700-01-01", "1883-11-17", "1883-11-19", "1899-12-30", "1900-01-02", "2020-02-29", "9999-12-30"],
]
MOMENTS = [f"{day} {time}" for day in DAYS for time in ["00:00:00", "23:59:59.999"]]
ROWS = f"""SELECT id, date(text) day, timestamp(text) moment, to_timestamp_ntz(text) wall,
    named_struct('days', array(date(text), NULL), 'at', map('k', timestamp(text))) nested
    FROM (SELECT posexplode(array({", ".join(map(repr, MOMENTS))}, NULL)) AS (id, text))"""


def write_in(spark, zone, stored, dates="LEGACY", int96="LEGACY"):
    spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.parquet.outputTimestampType", stored)
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", dates)
    spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", int96)


def keep(spark, kind, path, folder, name):
    """Python's own datetime has no year 0, where a zone ahead of UTC puts the first moment."""
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    shutil.copytree(path, f"{folder}/lake/{name}")
    iso = "regexp_replace(replace(string({}), ' ', 'T'), '$', '{}')".format
    rows = (
        spark.read.format(kind)
        .load(path)
        .selectExpr(
            "id",
            "string(day) day",
            iso("moment", "Z") + " moment",
            iso("wall", "") + " wall",
            f"""named_struct('days', cast(nested.days AS array<string>),
            'at', map('k', {iso("nested.at['k']", "Z")})) nested""",
        )
    )
    with open(f"{folder}/{name}.json", "w") as file:
        json.dump([row.asDict(recursive=True) for row in rows.collect()], file)


def plain(spark, folder, name):
    """Each file has a calendar and a zone of its own."""
    path = f"{folder}/work/{name}"
    for settings in [
        ("UTC", "INT96"),
        ("America/Los_Angeles", "INT96"),
        ("Asia/Kolkata", "TIMESTAMP_MICROS"),
        ("Europe/Paris", "TIMESTAMP_MILLIS"),
        ("+05:30", "TIMESTAMP_MICROS"),
        ("Australia/Sydney", "INT96", "CORRECTED", "LEGACY"),
        ("UTC", "INT96", "LEGACY", "CORRECTED"),
        ("UTC", "TIMESTAMP_MICROS", "CORRECTED", "CORRECTED"),
    ]:
        write_in(spark, *settings)
        spark.sql(ROWS).write.mode("append").parquet(path)
    keep(spark, "parquet", path, folder, name)


def older(version, spark, folder, name):
    """A file that names another release as its writer, which is all that Spark goes by."""
    path = f"{folder}/work/{name}"
    for stored in ["INT96", "TIMESTAMP_MICROS"]:
        write_in(spark, "UTC", stored, "CORRECTED", "CORRECTED")
        # Spark's lz4 is in Hadoop's framing, which no other test has.
        spark.sql(ROWS).write.mode("append").parquet(path, compression="lz4")
    for checksum in Path(path).glob(".*.crc"):
        checksum.unlink()
    for file in Path(path).glob("*.parquet"):
        file.write_bytes(file.read_bytes().replace(spark.version.encode(), version.encode()))
    keep(spark, "parquet", path, folder, name)


def hudi(spark, folder, name):
    """Only a bulk insert goes through Spark's own Parquet writer."""
    write_in(spark, "America/Los_Angeles", "TIMESTAMP_MICROS")
    table = Table(spark, folder, name, 9, MERGE_ON_READ)
    table.write(ROWS, operation("bulk_insert"))
    table.write(f"{ROWS} WHERE id = {len(MOMENTS) - 3}")
    keep(spark, "hudi", table.path, folder, name)


RECIPES = {
    "legacy_calendar": plain,
    "legacy_calendar_spark_2": partial(older, "2.4.8"),
    "legacy_calendar_spark_3_0": partial(older, "3.0.3"),
    "legacy_calendar_hudi": hudi,
}
