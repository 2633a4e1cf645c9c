package dev.thaw.testkit;

import static dev.thaw.testkit.LakeTable.row;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Records as Spark's Kafka source gives them: the plainest layout that keeps their bytes. */
public final class SparkRows {
  public static final String HEADERS = "list<struct<key string, value binary>>";
  public static final Schema SCHEMA =
      TestSchemas.of(
          "key binary, value binary, topic string, partition int, offset long, timestamp"
              + " timestamptz, timestampType int, headers "
              + HEADERS);

  private SparkRows() {}

  public static List<Map<String, @Nullable Object>> of(String topic, List<SeenRecord> records) {
    return records.stream()
        .map(
            record ->
                row(
                    "key",
                    record.key(),
                    "value",
                    record.value(),
                    "topic",
                    topic,
                    "partition",
                    record.partition(),
                    "offset",
                    record.offset(),
                    "timestamp",
                    time(record),
                    "timestampType",
                    record.timestampType().id,
                    "headers",
                    headers(record)))
        .toList();
  }

  public static OffsetDateTime time(SeenRecord record) {
    return Instant.ofEpochMilli(record.timestamp()).atOffset(ZoneOffset.UTC);
  }

  public static List<Map<String, @Nullable Object>> headers(SeenRecord record) {
    return record.headers().stream()
        .map(header -> row("key", header.key(), "value", Utils.wrapNullable(header.value())))
        .toList();
  }
}
