"""Prints records with kafka-python. Client.java describes the arguments and the output.

Usage: read_kafka_python.py BOOTSTRAP TOPIC COUNT START VALUE
"""

import sys
from itertools import islice

from kafka import KafkaConsumer, TopicPartition
from record_line import record_line


def main(bootstrap: str, topic: str, count: str, start: str, value: str) -> None:
    in_group = start == "group"
    consumer = KafkaConsumer(
        bootstrap_servers=bootstrap,
        client_id="reader",
        group_id=value if in_group else None,
        auto_offset_reset="earliest" if in_group else "none",
        enable_auto_commit=False,
    )
    if in_group:
        consumer.subscribe([topic])
    else:
        partitions = [TopicPartition(topic, p) for p in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        if start == "time":
            found = consumer.offsets_for_times(dict.fromkeys(partitions, int(value)))
            for partition in partitions:
                consumer.seek(partition, found[partition].offset)
        else:
            consumer.seek_to_beginning()

    for record in islice(consumer, int(count)):
        line = record_line(
            record.partition,
            record.offset,
            record.timestamp,
            record.key,
            record.value,
            record.headers,
        )
        print(line, flush=True)
    if in_group:
        consumer.commit()
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
