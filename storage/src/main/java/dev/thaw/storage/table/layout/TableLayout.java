package dev.thaw.storage.table.layout;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;

/**
 * The field ids under which a table keeps the parts of a record. Readers know no column names.
 *
 * @param key the column with the original bytes. Like any other it may be {@link #ABSENT}.
 * @param headerKeyBytes stands in for a header's key wherever it is not null
 * @param ticksPerMilli the unit of the timestamp column
 * @param topic which rows to take, in a table that may hold several topics
 * @param typedKey where the key is in a row that lacks its bytes
 */
public record TableLayout(
    int partition,
    int offset,
    int timestamp,
    int timestampType,
    int leaderEpoch,
    int key,
    int value,
    int headers,
    int headerKey,
    int headerValue,
    int headerKeyBytes,
    long ticksPerMilli,
    Optional<Topic> topic,
    Optional<TypedPayload> typedKey,
    Optional<TypedPayload> typedValue) {

  public static final int ABSENT = -1;

  /** For an index of all files, whatever they hold. */
  public static final TableLayout NONE =
      new TableLayout(
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          ABSENT,
          1,
          Optional.empty(),
          Optional.empty(),
          Optional.empty());

  public record Topic(int column, String name) {}

  /** Only what says where a row belongs: its topic, partition, offset and time. */
  public TableLayout places() {
    return new TableLayout(
        partition,
        offset,
        timestamp,
        ABSENT,
        ABSENT,
        ABSENT,
        ABSENT,
        ABSENT,
        ABSENT,
        ABSENT,
        ABSENT,
        ticksPerMilli,
        topic,
        Optional.empty(),
        Optional.empty());
  }

  /** Takes the rows as one sequence, numbered by {@code column}. */
  public TableLayout numberedBy(int column) {
    return new TableLayout(
        ABSENT,
        column,
        timestamp,
        timestampType,
        ABSENT,
        key,
        value,
        headers,
        headerKey,
        headerValue,
        headerKeyBytes,
        ticksPerMilli,
        topic,
        typedKey,
        typedValue);
  }

  /** Epochs mean nothing on another topic. */
  public TableLayout withoutEpochs() {
    return new TableLayout(
        partition,
        offset,
        timestamp,
        timestampType,
        ABSENT,
        key,
        value,
        headers,
        headerKey,
        headerValue,
        headerKeyBytes,
        ticksPerMilli,
        topic,
        typedKey,
        typedValue);
  }

  public TableLayout withTyped(Optional<TypedPayload> newKey, Optional<TypedPayload> newValue) {
    return new TableLayout(
        partition,
        offset,
        timestamp,
        timestampType,
        leaderEpoch,
        key,
        value,
        headers,
        headerKey,
        headerValue,
        headerKeyBytes,
        ticksPerMilli,
        topic,
        newKey,
        newValue);
  }

  /** Whether no row has the bytes of its key, or none those of its value, and columns stand in. */
  public boolean isAlwaysRebuilt() {
    return (key == ABSENT && typedKey.isPresent()) || (value == ABSENT && typedValue.isPresent());
  }

  /** The columns that replay reads. */
  public Schema project(Schema schema) {
    Set<Integer> ids =
        new HashSet<>(
            List.of(partition, offset, timestamp, timestampType, leaderEpoch, key, value, headers));
    topic.ifPresent(found -> ids.add(found.column));
    Stream.concat(typedKey.stream(), typedValue.stream())
        .forEach(payload -> ids.addAll(payload.fieldIds()));
    Schema columns = TypeUtil.select(schema, ids);
    return MetadataColumns.metadataFieldIds().contains(offset)
        ? TypeUtil.join(
            columns,
            new Schema(
                offset == MetadataColumns.ROW_ID.fieldId()
                    ? MetadataColumns.ROW_ID
                    : MetadataColumns.ROW_POSITION))
        : columns;
  }
}
