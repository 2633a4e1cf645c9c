package dev.thaw.storage.generic;

import dev.thaw.storage.layout.Layout;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/** Says where in a topic a generic row belongs. */
public final class Places {
  /** The row is of another topic. */
  public static final int ELSEWHERE = -2;

  /** The row has no usable partition or offset. */
  public static final int NOWHERE = -1;

  /** Above what a cluster holds. A column with more is no partition, and must not size anything. */
  public static final int MAX_PARTITIONS = 100_000;

  private final Layout layout;
  private final Cell topics;
  private final Cell partitions;
  private final Cell offsets;
  private final Cell timestamps;

  public Places(Schema projection, Layout layout) {
    this.layout = layout;
    this.topics =
        Cell.of(projection, layout.topic().map(Layout.Topic::column).orElse(Layout.ABSENT));
    this.partitions = Cell.of(projection, layout.partition());
    this.offsets = Cell.of(projection, layout.offset());
    this.timestamps = Cell.of(projection, layout.timestamp());
  }

  /** Its partition, {@link #ELSEWHERE} or {@link #NOWHERE}. */
  public int partition(Record row) {
    if (layout.topic().isPresent() && !layout.topic().get().name().equals(topics.get(row))) {
      return topics.get(row) == null ? NOWHERE : ELSEWHERE;
    }
    long partition = layout.partition() == Layout.ABSENT ? 0 : partitions.number(row);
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
