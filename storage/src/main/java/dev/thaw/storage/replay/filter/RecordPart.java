package dev.thaw.storage.replay.filter;

import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code kafka_} columns that every record has, whatever its table calls them. */
public enum RecordPart {
  KAFKA_PARTITION,
  KAFKA_OFFSET,
  KAFKA_TIMESTAMP,
  KAFKA_TIMESTAMP_MS,
  KAFKA_TIMESTAMP_TYPE,
  KAFKA_LEADER_EPOCH,
  KAFKA_KEY,
  KAFKA_VALUE;

  static Optional<RecordPart> of(FieldName field) {
    return Arrays.stream(values())
        .filter(part -> part.name().equalsIgnoreCase(field.toString()))
        .findFirst();
  }

  /** Returns the header's name, for {@code headers.NAME} and {@code kafka_headers['NAME']}. */
  static Optional<String> header(FieldName field) {
    List<String> steps = field.steps();
    return steps.size() > 1
            && Stream.of("headers", ThawLayout.HEADERS).anyMatch(steps.get(0)::equalsIgnoreCase)
        ? Optional.of(String.join(".", steps.subList(1, steps.size())))
        : Optional.empty();
  }

  /** Whether a record has the field without being decoded. */
  public static boolean needsNoFormat(FieldName field) {
    return of(field).isPresent() || header(field).isPresent();
  }

  /** Throws if a condition compares a part with another kind of value. */
  public static void requireFit(Condition condition) {
    condition.requireFit(field -> of(field).map(RecordPart::example).orElse(null));
  }

  public String column() {
    return name().toLowerCase(Locale.ROOT);
  }

  Object example() {
    return switch (this) {
      case KAFKA_TIMESTAMP -> Instant.EPOCH;
      case KAFKA_KEY, KAFKA_VALUE -> ByteBuffer.allocate(0);
      default -> 0L;
    };
  }

  @Nullable Object in(int partition, KafkaRecord record) {
    return switch (this) {
      case KAFKA_PARTITION -> (long) partition;
      case KAFKA_OFFSET -> record.offset();
      case KAFKA_TIMESTAMP ->
          record.timestamp() < 0 ? null : Instant.ofEpochMilli(record.timestamp());
      case KAFKA_TIMESTAMP_MS -> record.timestamp();
      case KAFKA_TIMESTAMP_TYPE -> record.logAppendTime() ? 1L : 0L;
      case KAFKA_LEADER_EPOCH ->
          record.leaderEpoch() < 0 ? null : (Object) (long) record.leaderEpoch();
      case KAFKA_KEY -> record.key();
      case KAFKA_VALUE -> record.value();
    };
  }

  /** Finds the column that has this part in every row that has the part at all. */
  Optional<StoredColumn> storedIn(SourceTable table) {
    TableLayout layout = table.layout();
    boolean keepsPositions = table.kind() != SourceTable.Kind.TABLE_TOPIC;
    int id =
        switch (this) {
          case KAFKA_PARTITION -> keepsPositions ? layout.partition() : TableLayout.ABSENT;
          case KAFKA_OFFSET -> keepsPositions ? layout.offset() : TableLayout.ABSENT;
          case KAFKA_TIMESTAMP -> layout.timestamp();
          case KAFKA_KEY -> layout.typedKey().isEmpty() ? layout.key() : TableLayout.ABSENT;
          case KAFKA_TIMESTAMP_MS ->
              table.kind() == SourceTable.Kind.ARCHIVE ? layout.timestamp() : TableLayout.ABSENT;
          default -> TableLayout.ABSENT;
        };
    return Optional.ofNullable(table.schema().findType(id))
        .map(type -> new StoredColumn(id, type, this == KAFKA_TIMESTAMP));
  }
}
