"""One Hudi table: its settings, and the reads and writes that the job needs."""

import re
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from evolve import earlier_columns
from fold import NetChanges
from frames import DELETED, RECORD_KEY, as_json, converted, lake_names, row_from_json, typed_frame
from model import ROW_ID, Column, Row, Shape

# Hudi copies options that start with an underscore into the commit's metadata.
PROGRESS = "_cdc_progress"

OPTIONS = {
    "hoodie.datasource.write.recordkey.field": RECORD_KEY,
    "hoodie.datasource.write.keygenerator.class": "org.apache.hudi.keygen.NonpartitionedKeyGenerator",
    # With no ordering field the later commit wins, and a commit has each key once.
    "hoodie.combine.before.upsert": "false",
    # Files, cleaning and archiving. A reader has `commits.retained` commits in which to finish, so
    # raise these four for tables that long queries read.
    "hoodie.clean.commits.retained": "4",
    "hoodie.clean.trigger.max.commits": "4",
    "hoodie.keep.min.commits": "5",
    "hoodie.keep.max.commits": "8",
    "hoodie.compact.inline.max.delta.commits": "4",
    "hoodie.parquet.compression.codec": "snappy",
    # These pay off on tables of many files, and slow down every commit on small ones.
    "hoodie.metadata.enable": "false",
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    "hoodie.parquet.bloom.filter.enabled": "false",
}

# Every row is replaced, so the new schema need not be compatible with the old one.
OVERWRITE = {
    "hoodie.datasource.write.operation": "insert_overwrite_table",
    "hoodie.datasource.write.schema.allow.auto.evolution.column.drop": "true",
    "hoodie.datasource.write.schema.canonicalize": "false",
}


class HudiTable:
    def __init__(self, spark: SparkSession, lake: str, name: str, options: dict[str, str]) -> None:
        self.spark = spark
        self.name = name
        self.path = f"{lake.rstrip('/')}/{name}"
        self.options = OPTIONS | {"hoodie.table.name": re.sub(r"^\d|\W", "_", name, flags=re.ASCII)} | options

    def last_progress(self) -> str | None:
        """What the newest completed write recorded. PySpark has no call for this, so it asks Java."""
        jvm: Any = self.spark._jvm
        hadoop = self.spark.sparkContext._jsc.hadoopConfiguration()
        properties = jvm.org.apache.hadoop.fs.Path(f"{self.path}/.hoodie/hoodie.properties")
        if not properties.getFileSystem(hadoop).exists(properties):
            return None
        hudi = jvm.org.apache.hudi
        storage = hudi.hadoop.fs.HadoopFSUtils.getStorageConfWithCopy(hadoop)
        table = hudi.common.table.HoodieTableMetaClient.builder().setConf(storage).setBasePath(self.path)
        commits = hudi.common.table.timeline.TimelineUtils.getAllExtraMetadataForKey(table.build(), PROGRESS)
        recorded = [instant for instant in commits if commits[instant].isPresent()]
        return str(commits[max(recorded)].get()) if recorded else None

    def find(self, shape: Shape, columns: tuple[Column, ...], rows: list[Row]) -> list[list[Row]]:
        """For each row, the stored rows that equal it in `columns`."""
        names = lake_names(shape)
        match = f"{as_json(columns, names)} AS match"
        wanted = typed_frame(self.spark, columns, names, rows).selectExpr("_cdc_index", match)
        stored = self.read(shape).selectExpr(match, f"{as_json(shape.stored_columns, names)} AS cells")
        found: list[list[Row]] = [[] for _ in rows]
        for result in stored.join(wanted.hint("broadcast"), "match").collect():
            found[result["_cdc_index"]].append(row_from_json(shape.stored_columns, result["cells"]))
        return found

    def write(self, changes: NetChanges, progress: str, *, replace: bool) -> None:
        """One commit. With `replace`, the table holds nothing else afterwards."""
        shape = changes.shape
        rows = [*changes.upserts.values(), *([] if replace else changes.deletes.values())]
        frame = typed_frame(self.spark, shape.stored_columns, lake_names(shape), rows)
        self.save(frame, shape, f"_cdc_index >= {len(changes.upserts)}", progress, replace=replace)

    def rewrite(self, old: Shape, new: Shape, progress: str) -> None:
        """Rewrites every row in the new shape, so that readers need no schema history."""
        old_names, new_names = lake_names(old), lake_names(new)
        earlier = earlier_columns(old, new)

        def value(column: Column) -> str:
            if column is ROW_ID:
                return RECORD_KEY if old.primary_key else ROW_ID.name
            if source := earlier.get(column.name):
                return converted(f"`{old_names[source.name]}`", source.lake_type, column.lake_type)
            return f"cast(NULL AS {column.lake_type})"

        values = [f"{value(column)} AS `{new_names[column.name]}`" for column in new.stored_columns]
        self.save(self.read(old).selectExpr(*values), new, "false", progress, replace=True)

    def read(self, shape: Shape) -> DataFrame:
        """The stored rows, with NULL in the columns that have been added since the last write."""
        frame = self.spark.read.format("hudi").option("hoodie.metadata.enable", "false").load(self.path)
        names, present = lake_names(shape), frame.columns
        added = [column for column in shape.columns if names[column.name] not in present]
        nulls = [f"cast(NULL AS {column.lake_type}) AS `{names[column.name]}`" for column in added]
        return frame.selectExpr("*", *nulls)

    def save(self, frame: DataFrame, shape: Shape, deleted: str, progress: str, *, replace: bool) -> None:
        names = lake_names(shape)
        rows = frame.selectExpr(
            f"{as_json(shape.key_columns, names)} AS {RECORD_KEY}",
            f"{deleted} AS {DELETED}",
            *(f"`{name}`" for name in names.values()),
        )
        options = self.options | (OVERWRITE if replace else {}) | {PROGRESS: progress}
        rows.write.format("hudi").options(**options).mode("append").save(self.path)
