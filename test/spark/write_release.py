"""Writes a merge-on-read table for each payload with the Hudi on the class path, and what it reads from each.

Usage: write_release.py FOLDER TABLE_VERSION PAYLOAD_TYPE...

A table's name is its payload and the type of its ordering field, as in EventTimeAvroPayload_int.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import SparkSession

sys.dont_write_bytecode = True

from hudi_recipes import ordering, payload  # noqa: E402

ORDERINGS = {
    "int": "ts",
    "long": "bigint(ts)",
    "string": "string(ts)",
    "timestamp": "timestamp_seconds(ts)",
    "date": "date_from_unix_date(ts)",
    "decimal": "cast(ts AS decimal(20, 0))",
}

folder, version, *names = sys.argv[1:]
settings = {
    "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
}
spark = SparkSession.builder.config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")


def run(name):
    kind, ordered_by = name.split("_")
    ordering(version, payload(kind), spark.newSession(), folder, name, ORDERINGS[ordered_by])


with ThreadPoolExecutor(2) as pool:
    list(pool.map(run, names))
