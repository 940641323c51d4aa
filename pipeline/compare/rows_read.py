"""Prints how many further rows the tasks have read, for the command line's progress."""

import threading
import time
from contextlib import suppress

from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark.sql import SparkSession


def report_rows(spark: SparkSession) -> None:
    def watch() -> None:
        told = 0
        # Spark has no public way to these figures but its web interface, which may be off.
        with suppress(Py4JError, AttributeError, OSError):
            store = spark.sparkContext._jsc.sc().statusStore()
            tracker = spark.sparkContext.statusTracker()
            stages: dict[int, int] = {}
            while True:
                for stage in {*tracker.getActiveStageIds(), *stages}:
                    data = store.lastStageAttempt(stage)
                    # Later stages count what they read from the cache as input too.
                    if data.shuffleWriteRecords() > 1 or stage in stages:
                        stages[stage] = data.shuffleWriteRecords()
                read = sum(stages.values())
                print(f"vitest-cdc rows {max(read - told, 0)}", flush=True)
                told = max(read, told)
                time.sleep(1)

    threading.Thread(target=watch, daemon=True).start()
