package dev.thaw.storage.table.layout;

import static dev.thaw.storage.table.layout.KafkaColumn.HEADERS;
import static dev.thaw.storage.table.layout.KafkaColumn.KEY;
import static dev.thaw.storage.table.layout.KafkaColumn.OFFSET;
import static dev.thaw.storage.table.layout.KafkaColumn.PARTITION;
import static dev.thaw.storage.table.layout.KafkaColumn.TIMESTAMP;
import static dev.thaw.storage.table.layout.KafkaColumn.TIMESTAMP_TYPE;
import static dev.thaw.storage.table.layout.KafkaColumn.TOPIC;
import static dev.thaw.storage.table.layout.KafkaColumn.VALUE;

import java.util.List;

/** How the writers that Thaw knows lay out their tables. docs/other-writers.md lists them. */
public final class KnownLayouts {
  static final List<LayoutNames> ALL =
      List.of(
          new LayoutNames(ThawLayout.NAME, "kafka_", PARTITION, OFFSET, KEY, VALUE, HEADERS)
              .with(TIMESTAMP, ThawLayout.TIMESTAMP_MS)
              .with(TIMESTAMP_TYPE, ThawLayout.TIMESTAMP_TYPE)
              .needing(ThawLayout.TIMESTAMP_MS),
          connect("_kafka_metadata_"),
          connect("_kafka_metadata.").needing("_kafka_metadata.topic"),
          new LayoutNames("redpanda", "redpanda.", PARTITION, OFFSET, TIMESTAMP, HEADERS)
              .with(TIMESTAMP_TYPE, "redpanda.timestamp_type")
              .either(KEY, "redpanda.key")
              .either(VALUE, "value")
              .withValueAlone(),
          new LayoutNames("aiven", "kafka.", PARTITION, OFFSET, TIMESTAMP)
              .with(TIMESTAMP_TYPE, "kafka.batch_timestamp_type")
              .with(KEY, "key_raw")
              .typed(KEY, "key")
              .with(VALUE, "value_raw")
              .typed(VALUE, "value")
              .with(HEADERS, "headers")
              .needing("kafka.timestamp"),
          new LayoutNames("automq", "_kafka_metadata.", PARTITION, OFFSET, TIMESTAMP)
              .either(KEY, "_kafka_key")
              .either(VALUE, "_kafka_value")
              .with(HEADERS, "_kafka_header")
              .unless("_kafka_metadata.topic")
              .losing("null keys", "tombstones"),
          new LayoutNames("streambased", "kafka_", PARTITION, OFFSET, TIMESTAMP)
              .unless(ThawLayout.TIMESTAMP_MS),
          new LayoutNames("spark", "", TOPIC, PARTITION, OFFSET, TIMESTAMP, HEADERS)
              .with(TIMESTAMP_TYPE, "timestampType")
              .either(KEY, "key")
              .either(VALUE, "value")
              .needing("timestamp", "value"),
          new LayoutNames("bufstream", "kafka.", PARTITION, OFFSET)
              .with(TIMESTAMP, "kafka.event_timestamp")
              .with(KEY, "key.__raw__")
              .typed(KEY, "key")
              .with(VALUE, "val.__raw__", "value.__raw__")
              .typed(VALUE, "val", "value")
              .with(HEADERS, "headers", "kafka.headers")
              .needing("kafka.event_timestamp"),
          tableflow("$$", "-"),
          tableflow("cflt_metadata_", "_"));

  private KnownLayouts() {}

  public static List<String> writers() {
    return ALL.stream().map(names -> names.writer).distinct().toList();
  }

  private static LayoutNames connect(String prefix) {
    return new LayoutNames("connect", prefix, TOPIC, PARTITION, OFFSET, TIMESTAMP);
  }

  private static LayoutNames tableflow(String prefix, String separator) {
    return new LayoutNames("tableflow", prefix, TOPIC, PARTITION, OFFSET, TIMESTAMP, HEADERS)
        .with(TIMESTAMP_TYPE, prefix + "timestamp" + separator + "type")
        .with(KEY, prefix + "raw" + separator + "key")
        .with(VALUE, prefix + "raw" + separator + "value");
  }
}
