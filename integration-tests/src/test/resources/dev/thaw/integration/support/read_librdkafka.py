"""Prints records with confluent-kafka. Client.java describes the arguments and the output.

Usage: read_librdkafka.py PROTOCOL BOOTSTRAP TOPIC COUNT START VALUE
"""

import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from record_line import record_line


def main(protocol: str, bootstrap: str, topic: str, count: str, start: str, value: str) -> None:
    in_group = start == "group"
    consumer = Consumer(
        {
            "bootstrap.servers": bootstrap,
            "group.protocol": protocol,
            "group.id": value,
            "auto.offset.reset": "earliest" if in_group else "error",
            "enable.auto.commit": False,
            "check.crcs": True,
        }
    )
    if in_group:
        consumer.subscribe([topic])
    else:
        position = int(value) if start == "time" else OFFSET_BEGINNING
        partitions = [
            TopicPartition(topic, partition, position)
            for partition in consumer.list_topics(topic).topics[topic].partitions
        ]
        consumer.assign(consumer.offsets_for_times(partitions) if start == "time" else partitions)

    for _ in range(int(count)):
        record = consumer.poll()
        if record.error():
            raise KafkaException(record.error())
        line = record_line(
            record.partition(),
            record.offset(),
            record.timestamp()[1],
            record.key(),
            record.value(),
            record.headers() or [],
        )
        print(line, flush=True)
    if in_group:
        consumer.commit(asynchronous=False)
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
