"""A user's streaming job, with Hudi's own defaults: orders_job.py <target> [checkpoint]."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as sql

OPTIONS = {
    "hoodie.table.name": "orders",
    "hoodie.datasource.write.recordkey.field": "id",
    "hoodie.datasource.write.precombine.field": "offset",
}


def upsert(batch, _number):
    newest_first = Window.partitionBy("id").orderBy(sql.desc("offset"))
    latest = batch.withColumn("rank", sql.row_number().over(newest_first)).where("rank = 1").drop("rank")
    latest.write.format("hudi").options(**OPTIONS).mode("append").save(sys.argv[1])


spark = SparkSession.builder.getOrCreate()
query = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", os.environ["CDC_KAFKA"])
    .option("subscribe", "lake.orders")
    .option("startingOffsets", "earliest")
    .load()
    .where("value IS NOT NULL")
    .select(
        sql.from_json(sql.col("value").cast("string"), Path("orders.ddl").read_text()).alias("r"), "offset"
    )
    .selectExpr("r.id", "r.name", "offset", "r.__deleted = 'true' AS _hoodie_is_deleted")
    .writeStream.foreachBatch(upsert)
    .trigger(processingTime="200 milliseconds")
)
if len(sys.argv) > 2:
    query = query.option("checkpointLocation", sys.argv[2])
query.start().awaitTermination()
