"""Writes files with PyArrow, and imports them into lake.events with PyIceberg's add_files.

It takes the folder of the catalog, and prints the rows that PyArrow reads back, as JSON.
"""
import datetime as dt
import decimal
import itertools
import json
import os
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

ROWS = 300
YEAR_ONE = dt.datetime.fromisoformat("0001-01-01")
rand = random.Random(15)
ids = itertools.count()


def maybe(make):
    return None if rand.random() < 0.15 else make()


def some(make):
    return [maybe(make) for _ in range(rand.randrange(4))]


def bits(width):
    return lambda: rand.getrandbits(width)


def text():
    return "".join(rand.choices("abcé€", k=rand.randrange(30)))


def time():
    return YEAR_ONE + dt.timedelta(milliseconds=rand.randrange(3 * 10**14))


# Each column's type in the files, its type in the table, and its values.
PAIR = pa.struct([("n", pa.uint16()), ("s", pa.string())])
COLUMNS = {
    "u8": (pa.uint8(), pa.int32(), bits(8)),
    "u16": (pa.uint16(), pa.int32(), bits(16)),
    "u32": (pa.uint32(), pa.int64(), bits(32)),
    "u64": (pa.uint64(), pa.int64(), bits(63)),
    "i8": (pa.int8(), pa.int32(), lambda: rand.randrange(-128, 128)),
    "f32": (pa.float32(), pa.float64(), rand.random),
    "money": (pa.decimal128(30, 2), None, lambda: decimal.Decimal(bits(60)()) / 100),
    "text": (pa.string(), None, text),
    "day": (pa.date32(), None, lambda: time().date()),
    "seen": (pa.timestamp("ms"), pa.timestamp("us"), time),
    "grid": (pa.list_(pa.list_(pa.uint32())), pa.list_(pa.list_(pa.int64())),
             lambda: some(lambda: some(bits(32)))),
    "pairs": (pa.list_(PAIR), None, lambda: some(lambda: {"n": bits(16)(), "s": maybe(text)})),
    "tags": (pa.map_(pa.string(), pa.uint32()), pa.map_(pa.string(), pa.int64()),
             lambda: {text(): maybe(bits(32)) for _ in range(rand.randrange(3))}),
}


def show(value):
    if isinstance(value, dt.datetime):
        return (value - YEAR_ONE) // dt.timedelta(milliseconds=1)
    return str(value)


def append_unseen(table, path):
    """For a file that add_files refuses: it takes INT96 for a type of format version 3."""
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(
            DataFile.from_args(
                content=DataFileContent.DATA,
                file_path=path,
                file_format=FileFormat.PARQUET,
                partition=Record(),
                record_count=ROWS,
                file_size_in_bytes=os.path.getsize(path),
            )
        )


folder = sys.argv[1]
catalog = SqlCatalog("thaw", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
catalog.create_namespace_if_not_exists("lake")
table = catalog.create_table(
    "lake.events",
    pa.schema([("id", pa.int64())] + [(name, c[1] or c[0]) for name, c in COLUMNS.items()]),
)
for codec, version in itertools.product(
    ["none", "snappy", "gzip", "brotli", "lz4", "zstd"], ["1.0", "2.0"]
):
    data = {"id": pa.array(itertools.islice(ids, ROWS), pa.int64())}
    for name, (stored, _, make) in COLUMNS.items():
        data[name] = pa.array([maybe(make) for _ in range(ROWS)], stored)
    path = f"{folder}/{codec}-{version}.parquet"
    int96 = version == "1.0"
    pq.write_table(
        pa.table(data),
        path,
        compression=codec,
        data_page_version=version,
        use_dictionary=version == "1.0",
        use_deprecated_int96_timestamps=int96,
        store_schema=False,
        row_group_size=128,
        data_page_size=512,
        write_batch_size=16,
    )
    read = pq.read_table(path, coerce_int96_timestamp_unit="us")
    for row in read.to_pylist(maps_as_pydicts="strict"):
        print(json.dumps(row, default=show))
    if int96:
        append_unseen(table, path)
    else:
        table.add_files([path])
