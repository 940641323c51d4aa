"""Pairs the rows of both sides by key, in one shuffle, and says how each key differs."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from job_file import Job, Side

KINDS = ["missing", "extra", "changed", "duplicate"]
COUNTS = ["source_rows", "target_rows", *KINDS]


def key_names(job: Job) -> list[str]:
    return [f"key{at}" for at in range(len(job["source"]["key"]))]


def keyed(frame: DataFrame, side: Side, name: str) -> DataFrame:
    """A key with an odd value has no form to pair it by. `odd` keeps such keys apart, for the join."""
    sent = {column["alias"]: column["sent"] for column in side["columns"]}
    is_odd = " OR ".join(
        f"({part['column']} IS NOT NULL AND ({part['form']}) IS NULL)" for part in side["key"]
    )
    spelt = ", ".join(f"{sent[part['column']]} AS k{at}" for at, part in enumerate(side["key"]))
    return frame.selectExpr(
        *(f"{part['form']} AS key{at}" for at, part in enumerate(side["key"])),
        f"CASE WHEN {is_odd} THEN '{name}' || to_json(struct({spelt})) END AS odd",
        f"struct(*) AS {name}",
    )


def sent_row(side: Side, name: str) -> str:
    cells = ", ".join(f"{column['sent']} AS c{at}" for at, column in enumerate(side["columns"]))
    return f"CASE WHEN {name}_rows > 0 THEN to_json(struct({name}_rows AS times, {cells})) END"


def verdicts(job: Job, source: DataFrame, target: DataFrame, partitions: int) -> DataFrame:
    """A row for each key, with its share of each count. Only one that may differ has its key and rows."""
    keys = [*key_names(job), "odd"]
    both = keyed(source, job["source"], "source").unionByName(
        keyed(target, job["target"], "target"), allowMissingColumns=True
    )
    paired = (
        both.repartition(partitions, *keys)
        .groupBy(*keys)
        .agg(
            *(sql.count(name).alias(f"{name}_rows") for name in ("source", "target")),
            *(sql.first(name, ignorenulls=True).alias(name) for name in ("source", "target")),
        )
        .select(*keys, "source_rows", "target_rows", "source.*", "target.*")
    )

    same = ", ".join(value["same"] for value in job["values"])
    is_pair = "source_rows = 1 AND target_rows = 1"
    paired = paired.withColumn(
        "same", sql.expr(f"CAST(IF({is_pair}, array({same}), NULL) AS ARRAY<BOOLEAN>)")
    )
    # `forall` is false if any value differs, and otherwise NULL if any is in doubt.
    paired = paired.withColumn("equal", sql.expr("forall(same, value -> value)"))
    amounts = {
        "missing": "target_rows = 0" if job["has_key"] else "greatest(source_rows - target_rows, 0)",
        "extra": "source_rows = 0" if job["has_key"] else "greatest(target_rows - source_rows, 0)",
        "changed": "equal <=> false",
        "duplicate": "greatest(source_rows, target_rows) > 1" if job["has_key"] else "false",
    }
    counted = paired.selectExpr(
        "*",
        f"odd IS NOT NULL OR ({is_pair} AND equal IS NULL) AS unsettled",
        *(f"IF(odd IS NULL, CAST({amounts[kind]} AS BIGINT), 0) AS {kind}" for kind in KINDS),
    )

    matters = f"unsettled OR {' + '.join(KINDS)} > 0"
    kept = {name: name for name in [*keys, "same"]} | {
        "id": f"to_json(struct({', '.join(keys)}))",
        "source": sent_row(job["source"], "source"),
        "target": sent_row(job["target"], "target"),
    }
    return counted.selectExpr(
        *COUNTS,
        "unsettled",
        *(f"CASE WHEN {matters} THEN {value} END AS {name}" for name, value in kept.items()),
    )
