"""Posts a connector to the compose file's Connect, and waits for its task: `register.py connector.json`."""

import json
import os
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

RUNS_WITHIN_SECONDS = 120

ADDED = {
    "database.hostname": "postgres",
    "database.port": "5432",
    "database.user": "postgres",
    "database.dbname": "cdc_db",
    # For the barrier: its markers stay out of Kafka, and heartbeats move the slot past them.
    "message.prefix.exclude.list": "vitest-cdc",
    "heartbeat.interval.ms": "50",
    "poll.interval.ms": "10",
}


def wait_for_task(address: str) -> str | None:
    deadline = time.monotonic() + RUNS_WITHIN_SECONDS
    while time.monotonic() < deadline:
        status = json.load(urlopen(f"{address}/status"))
        for part in (status["connector"], *status["tasks"]):
            if part["state"] == "FAILED":
                return f"The connector failed: {part['trace']}"
        if any(task["state"] == "RUNNING" for task in status["tasks"]):
            return None
        time.sleep(0.2)
    return f"The connector's task is not running after {RUNS_WITHIN_SECONDS} s. See Connect's log."


def main() -> str | None:
    connector = json.loads(Path(sys.argv[1]).read_bytes())
    config = connector["config"] | ADDED | {"database.password": os.environ["CDC_PASSWORD"]}
    address = f"http://connect:8083/connectors/{connector['name']}"
    headers = {"Content-Type": "application/json"}
    try:
        urlopen(Request(f"{address}/config", json.dumps(config).encode(), headers, method="PUT"))
        return wait_for_task(address)
    except HTTPError as error:
        return f"Connect refused the connector: {error.read().decode()}"


if __name__ == "__main__":
    sys.exit(main())
