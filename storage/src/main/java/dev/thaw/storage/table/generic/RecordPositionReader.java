package dev.thaw.storage.table.generic;

import dev.thaw.storage.table.layout.TableLayout;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Reads the partition, offset and timestamp of a generic row. */
public final class RecordPositionReader {
  /** The row is of another topic. */
  public static final int OTHER_TOPIC = -2;

  /** The row has no usable partition or offset. */
  public static final int NOWHERE = -1;

  /** More than any cluster holds. A larger value is no partition, and must not size anything. */
  public static final int MAX_PARTITIONS = 100_000;

  private final @Nullable String topic;
  private final boolean hasPartitions;
  private final FieldAccessor topics;
  private final FieldAccessor partitions;
  private final FieldAccessor offsets;
  private final FieldAccessor timestamps;

  public RecordPositionReader(Schema projection, TableLayout layout) {
    this.topic = layout.topic().map(TableLayout.Topic::name).orElse(null);
    this.hasPartitions = layout.partition() != TableLayout.ABSENT;
    int topicColumn = layout.topic().map(TableLayout.Topic::column).orElse(TableLayout.ABSENT);
    this.topics = FieldAccessor.of(projection, topicColumn);
    this.partitions = FieldAccessor.of(projection, layout.partition());
    this.offsets = FieldAccessor.of(projection, layout.offset());
    this.timestamps = FieldAccessor.of(projection, layout.timestamp());
  }

  /** Returns the row's partition, {@link #OTHER_TOPIC} or {@link #NOWHERE}. */
  public int partition(Record row) {
    if (topic != null && !topic.equals(topics.get(row))) {
      return topics.get(row) == null ? NOWHERE : OTHER_TOPIC;
    }
    long partition = hasPartitions ? partitions.number(row) : 0;
    long offset = offset(row);
    return partition < 0 || partition >= MAX_PARTITIONS || offset < 0 || offset == Long.MAX_VALUE
        ? NOWHERE
        : (int) partition;
  }

  public long offset(Record row) {
    return offsets.number(row);
  }

  public long timestamp(Record row) {
    return timestamps.millis(row);
  }
}
