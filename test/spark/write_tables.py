"""Writes Hudi and Iceberg tables, and beside each what Spark reads from it.

Usage: write_tables.py FOLDER [RECIPE...]
"""

import os
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession

sys.dont_write_bytecode = True

import calendar_recipes  # noqa: E402
import hudi_recipes  # noqa: E402
import iceberg_recipes  # noqa: E402

folder, *chosen = sys.argv[1:]
os.environ["TZ"] = "UTC"
time.tzset()

settings = {
    "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
    "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.ice.type": "hadoop",
    "spark.sql.catalog.ice.cache-enabled": "false",
    "spark.sql.catalog.ice.warehouse": f"{folder}/work",
    # With it, Iceberg fails on an equality delete whose column has been widened since.
    "spark.sql.iceberg.executor-cache.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
}
spark = SparkSession.builder.config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")


def run(name):
    started = time.monotonic()
    try:
        recipes[name](spark.newSession(), folder, name)
    except Exception:
        # The tests of the other recipes still have their say.
        Path(folder, f"{name}.error").write_text(traceback.format_exc())
    print(f"{name}: {time.monotonic() - started:.1f} s", flush=True)


recipes = hudi_recipes.RECIPES | iceberg_recipes.RECIPES | calendar_recipes.RECIPES
# Most of a small write is spent on one thread of the driver.
with ThreadPoolExecutor(2) as pool:
    list(pool.map(run, chosen or recipes))
