"""Serializes one order as Avro and one as Protobuf, with their schemas' GUIDs in a header.

Prints a line for each: "record", the value, and the header's name and value. Before it comes a
line with "guid" and the GUID.
"""

import sys

from confluent_kafka.schema_registry import (
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.descriptor_pb2 import DescriptorProto

registry = SchemaRegistryClient.new_client({"url": "mock://"})
settings = {"schema.id.serializer": header_schema_id_serializer}
Range = DescriptorProto.ReservedRange

for topic, serializer, value in [
    ("avro", AvroSerializer(registry, sys.argv[1], conf=settings), {"item": "phone"}),
    ("protobuf", ProtobufSerializer(Range, registry, settings), Range(start=3, end=5)),
]:
    context = SerializationContext(topic, MessageField.VALUE, {})
    body = serializer(value, context)
    print("guid", registry.get_latest_version(f"{topic}-value").guid)
    print("record", body.hex(), *(f"{name} {id.hex()}" for name, id in context.headers.items()))
