"""Writes tables with pyarrow, pandas, fastparquet and polars.

Usage: parquet_writers.py FOLDER
"""

import base64
import decimal
import struct
import sys
from pathlib import Path

import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.parquet import encryption


def path(table, file="0"):
    Path(sys.argv[1], table).mkdir(exist_ok=True)
    return f"{sys.argv[1]}/{table}/{file}.parquet"


def write(table, columns, file="0", **options):
    pq.write_table(pa.table(columns), path(table, file), **options)


def int96(table, values, kind, file="0"):
    write(table, {"v": pa.array(values, kind)}, file, use_deprecated_int96_timestamps=True)


NANOS = [1600000000123456001, -1, -86400000001001, None]
int96("int96", NANOS, pa.timestamp("ns"))
int96("int96_before_1970", [-1], pa.timestamp("ns"))
int96("int96_list", [NANOS], pa.list_(pa.timestamp("ns")))
int96("int96_wide", NANOS, pa.timestamp("ns"))
int96("int96_wide", [-62135596800, 253402300799], pa.timestamp("s"), "1")
int96("int96_ancient", [-(10**12)], pa.timestamp("s"))
fastparquet.write(path("int96_fastparquet"), pd.DataFrame({"v": pd.to_datetime(NANOS[:2])}), times="int96")

pd.DataFrame({"v": [None]}).to_parquet(path("nulls"))
pl.DataFrame({"v": [[None], []]}).write_parquet(path("null_list"))
write("null_map", {"v": pa.array([[("a", None)]], pa.map_(pa.string(), pa.null()))})
for file, value in enumerate([None, [{"a": None}], [{"a": 7}]]):
    write("nulls_in_some", {"v": [value]}, file)
write("typed_nulls", {"v": pa.array([None], pa.date32())})
write("dates", {"v": pa.array([1], pa.date32())})

pl.DataFrame({"v": pl.Series([123456001]).cast(pl.Time)}).write_parquet(path("nano_time"))
write("nano_time_utc", {"v": pa.array([123456001], pa.time64("ns"))})
write("nano_zoned", {"v": pa.array(NANOS[:1], pa.timestamp("ns", "Asia/Tokyo"))})
write("wide_decimal", {"v": pa.array([decimal.Decimal("1.5")], pa.decimal256(50, 2))})
write("split", {"v": [decimal.Decimal("1.5")]}, use_dictionary=False, use_byte_stream_split=True)
fastparquet.write(path("duration"), pd.DataFrame({"v": pd.to_timedelta(["25h"])}))

# No writer here has LZO, so the footer of another file is made to name it.
write("lzo", {"v": [1]}, compression="none")
data = Path(path("lzo")).read_bytes()
metadata = fastparquet.ParquetFile(path("lzo")).fmd
metadata.row_groups[0].columns[0].meta_data.codec = 3
footer = bytes(metadata.to_bytes())
body = data[: -8 - struct.unpack("<I", data[-8:-4])[0]]
Path(path("lzo")).write_bytes(body + footer + struct.pack("<I", len(footer)) + b"PAR1")


class Keys(encryption.KmsClient):
    def wrap_key(self, key, master):
        return base64.b64encode(key)


for table, plain in [("encrypted", False), ("encrypted_column", True)]:
    settings = encryption.EncryptionConfiguration("f", column_keys={"c": ["v"]}, plaintext_footer=plain)
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    write(table, {"v": [1]}, encryption_properties=properties)
