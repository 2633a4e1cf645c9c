"""Appends records to lake.messages, one commit for each file of JSON lines.

Usage: write_table.py CATALOG_FILE WAREHOUSE RECORDS...
"""

import json
import sys
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

TAG = pa.struct([("key", pa.string()), ("value", pa.binary())])
ORIGIN = pa.struct(
    [("shard", pa.int32()), ("position", pa.int64()), ("at", pa.timestamp("us", "UTC"))]
)
MESSAGE = pa.struct([("id", pa.binary()), ("body", pa.binary()), ("tags", pa.list_(TAG))])
SCHEMA = pa.schema([("note", pa.string()), ("message", MESSAGE), ("origin", ORIGIN)])


def binary(text):
    return None if text is None else bytes.fromhex(text)


def row(record):
    return {
        "note": "not part of the record",
        "message": {
            "id": binary(record["key"]),
            "body": binary(record["value"]),
            "tags": [{"key": key, "value": binary(value)} for key, value in record["headers"]],
        },
        "origin": {
            "shard": record["partition"],
            "position": record["offset"],
            "at": record["timestamp"] * 1000,
        },
    }


def main(catalog_file, warehouse, *files):
    catalog = SqlCatalog("thaw", uri=f"sqlite:///{catalog_file}", warehouse=f"file://{warehouse}")
    catalog.create_namespace("lake")
    table = catalog.create_table("lake.messages", SCHEMA)
    for file in files:
        lines = Path(file).read_bytes().splitlines()
        table.append(pa.Table.from_pylist([row(json.loads(line)) for line in lines], SCHEMA))


main(*sys.argv[1:])
