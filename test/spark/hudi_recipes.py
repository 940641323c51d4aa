"""Hudi tables in the states that the public test tables lack."""

from functools import partial
from itertools import product

from oracle import every_type, keep

PAYLOADS = "org.apache.hudi.common.model"
QUICK = {
    "hoodie.metadata.enable": "false",
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
}
ARCHIVE = {
    "hoodie.clean.commits.retained": "1",
    "hoodie.keep.min.commits": "2",
    "hoodie.keep.max.commits": "3",
    "hoodie.commits.archival.batch": "1",
}
MERGE_ON_READ = {"hoodie.datasource.write.table.type": "MERGE_ON_READ"}
PARTITIONED = {"hoodie.datasource.write.partitionpath.field": "part"}
EVENT_TIME = {
    "hoodie.record.merge.mode": "EVENT_TIME_ORDERING",
    "hoodie.datasource.write.precombine.field": "ts",
}


class Table:
    def __init__(self, spark, folder, name, version, options):
        self.spark, self.folder, self.name = spark, folder, name
        self.path = f"{folder}/work/{name}"
        self.options = (
            QUICK
            | {
                "hoodie.table.name": name,
                "hoodie.write.table.version": str(version),
                "hoodie.write.auto.upgrade": "false",
                "hoodie.datasource.write.recordkey.field": "id",
            }
            | options
        )

    def write(self, query, options=None):
        frame = self.spark.sql(query).coalesce(1)
        frame.write.format("hudi").options(**self.options | (options or {})).mode("append").save(self.path)

    def keep(self, suffix=""):
        keep(self.spark.read.format("hudi").load(self.path), self.path, self.folder, self.name + suffix)


def values(columns, *rows):
    return f"SELECT * FROM VALUES {', '.join(rows)} AS rows({columns})"


def operation(name):
    return {"hoodie.datasource.write.operation": name}


def archived(version, spark, folder, name):
    """The cold partition's only commit leaves the active timeline."""
    table = Table(spark, folder, name, version, ARCHIVE | PARTITIONED)
    table.write(values("id, part, n", "(1, 'cold', 0)", "(2, 'hot', 0)"))
    key = "deltastreamer.checkpoint.key" if version == 6 else "streamer.checkpoint.key.v2"
    for n in range(1, 5):
        checkpoint = {"hoodie.datasource.write.commitmeta.key.prefix": key, key: f"todos,0:{n}"}
        table.write(values("id, part, n", f"(2, 'hot', {n})"), checkpoint if n < 4 else None)
    table.keep()


def compaction(version, spark, folder, name):
    table = Table(spark, folder, name, version, MERGE_ON_READ | ARCHIVE | PARTITIONED)
    rows = partial(values, "id, part, n, _hoodie_is_deleted")
    table.write(rows("(1, 'a', 0, false), (2, 'a', 0, false), (3, 'a', 0, false), (4, 'cold', 0, false)"))
    due = {"hoodie.compact.inline.max.delta.commits": "1"}
    schedule = due | {"hoodie.compact.schedule.inline": "true", "hoodie.compact.inline": "false"}
    table.write(rows("(1, 'a', 1, false), (2, 'a', 1, false)"), schedule)
    table.write(rows("(2, 'a', 2, false), (3, 'a', 2, true), (4, 'cold', 2, false)"))
    table.keep("_pending")
    hot_only = {
        "hoodie.compact.inline": "true",
        "hoodie.compaction.strategy": (
            "org.apache.hudi.table.action.compact.strategy.PartitionRegexBasedCompactionStrategy"
        ),
        "hoodie.compaction.partition.path.regex": "a",
    }
    for n in range(3, 6):
        table.write(rows(f"(1, 'a', {n}, false)"), due | hot_only)
    table.write(rows("(2, 'a', 9, false)"))
    table.keep("_archived")


def ordering(version, options, spark, folder, name, ts="ts"):
    """A key for each history of three changes, which come before, with or after the stored row's time."""
    table = Table(spark, folder, name, version, MERGE_ON_READ | options)
    changes = [None, *product([0, 1, 2, 3], [False, True])]
    histories = [((2, False), *history) for history in product(changes, repeat=3)]
    for step in range(4):
        rows = [
            f"({key}, {history[step][0]}, {step}, {-step}, {history[step][1]})"
            for key, history in enumerate(histories)
            if history[step]
        ]
        numbered = values("id, ts, step, tie, _hoodie_is_deleted", *rows)
        table.write(f"SELECT id, {ts} ts, step, tie, _hoodie_is_deleted FROM ({numbered})")
    table.keep()


def evolution(options, spark, folder, name):
    # The vectorised reader refuses a nested field whose type has changed.
    spark.conf.set("spark.sql.parquet.enableVectorizedReader", "false")
    table = Table(spark, folder, name, 9, PARTITIONED | options)
    old = "{} id, '{}' part, 7 grows, 0.1F widens, 12 spelled, named_struct('a', 1, 'f', array(0.1F)) nested"
    table.write(
        " UNION ALL ".join(f"SELECT {old.format(*row)}" for row in [(1, "old"), (2, "new"), (3, "new")])
    )
    table.write(f"SELECT {old.format(2, 'new')}")
    table.write("""SELECT 3 id, 'new' part, 9000000000L grows, 0.1D widens, 'twelve' spelled,
        named_struct('a', 1, 'f', array(0.1D), 'b', nullif('b', '')) nested, nullif('here', '') added""")
    table.keep()


def dropped_partitions(version, options, spark, folder, name):
    options = options | {
        "hoodie.datasource.write.drop.partition.columns": "true",
        "hoodie.datasource.write.partitionpath.field": "city,floor",
        "hoodie.datasource.write.partitionpath.urlencode": "true",
        "hoodie.write.complex.keygen.validation.enable": "false",
    }
    table = Table(spark, folder, name, version, options)
    rows = partial(values, "id, n, city, floor")
    table.write(
        rows("(1, 0, 'São Paulo', 1)", "(2, 0, 'a/b=50%+', 2)", "(3, 0, NULL, 3)", "(4, 0, NULL, 3)"),
        operation("insert"),
    )
    table.write(rows("(4, 0, nullif('', ''), 3)"), operation("delete"))
    table.keep()


def types(options, spark, folder, name):
    table = Table(spark, folder, name, 9, MERGE_ON_READ | options)
    table.write(f"{every_type(1)} UNION ALL {every_type(2)}")
    table.write(every_type(2, "'updated'"))
    table.keep()


def sql_table(spark, folder, name, columns, properties):
    table = Table(spark, folder, name, 9, {})
    for key, value in QUICK.items():
        spark.sql(f"SET {key}={value}")
    spark.sql(f"""CREATE TABLE {name} ({columns}) USING hudi LOCATION '{table.path}'
        TBLPROPERTIES (type = 'mor', primaryKey = 'id', {properties})""")
    return table


def partial_update(spark, folder, name):
    """MERGE INTO logs only the columns that it sets."""
    table = sql_table(spark, folder, name, "id int, ts int, a string, b string", "preCombineField = 'ts'")
    spark.sql("SET hoodie.merge.small.file.group.candidates.limit=0")
    spark.sql(
        f"INSERT INTO {name} VALUES (1, 2, 'a', 'b'), (2, 2, 'a', 'b'), (3, 2, 'a', 'b'), (4, 2, 'a', 'b')"
    )
    for column, rows in [
        ("a", "(1, 3, 'new'), (2, 1, 'late'), (3, 3, NULL)"),
        ("b", "(1, 4, 'new'), (2, 2, 'new')"),
    ]:
        spark.sql(f"""MERGE INTO {name} t USING ({values("id, ts, v", rows)}) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET t.ts = s.ts, t.{column} = s.v""")
    table.keep()


def renamed(spark, folder, name):
    spark.sql("SET hoodie.schema.on.read.enable=true")
    spark.sql("SET hoodie.datasource.write.schema.allow.auto.evolution.column.drop=true")
    table = sql_table(spark, folder, name, "id int, ts int, a string, b string", "preCombineField = 'ts'")
    spark.sql(f"INSERT INTO {name} VALUES (1, 1, 'a', 'b'), (2, 1, 'a', 'b')")
    spark.sql(f"ALTER TABLE {name} ADD COLUMNS (c string)")
    spark.sql(f"UPDATE {name} SET c = 'c' WHERE id = 2")
    table.keep("_not_yet")
    spark.sql(f"ALTER TABLE {name} RENAME COLUMN a TO z")
    table.keep()


def payload(name):
    return {
        "hoodie.datasource.write.payload.class": f"{PAYLOADS}.{name}",
        "hoodie.datasource.write.precombine.field": "ts",
    }


HIVE_STYLE = {"hoodie.datasource.write.hive_style_partitioning": "true"}
RECIPES = {
    "archived_v6": partial(archived, 6),
    "archived_v9": partial(archived, 9),
    "compaction_v6": partial(compaction, 6),
    "compaction_v9": partial(compaction, 9),
    "event_time_v6": partial(ordering, 6, payload("DefaultHoodieRecordPayload")),
    "commit_time_v6": partial(ordering, 6, payload("OverwriteWithLatestAvroPayload")),
    "event_time_v8": partial(ordering, 8, EVENT_TIME),
    "two_orderings_v9": partial(
        ordering, 9, EVENT_TIME | {"hoodie.datasource.write.precombine.field": "ts,tie"}
    ),
    "log_only_v9": partial(ordering, 9, EVENT_TIME | {"hoodie.index.type": "INMEMORY"}),
    "evolution_cow": partial(evolution, {}),
    "evolution_mor": partial(evolution, MERGE_ON_READ),
    "dropped_partitions_cow": partial(dropped_partitions, 6, {}),
    "dropped_partitions_mor": partial(dropped_partitions, 9, MERGE_ON_READ | HIVE_STYLE),
    "types_avro_log": partial(types, {"hoodie.metadata.enable": "true"}),
    "types_parquet_log": partial(types, {"hoodie.logfile.data.block.format": "parquet"}),
    "partial_update": partial_update,
    "renamed": renamed,
}
