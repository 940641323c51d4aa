"""Replicates every table that Debezium captures into Hudi: `spark-submit main.py`.

The settings come from the environment: see `Settings` in job.py.
"""

import sys

from job import Job, Settings, create_session
from model import WriterError


def main() -> str | None:
    try:
        settings = Settings.from_environment()
    except WriterError as error:
        return str(error)
    spark = create_session()
    job = Job(spark, settings)
    failure = job.wait_for(job.start())
    spark.stop()
    return failure


if __name__ == "__main__":
    sys.exit(main())
