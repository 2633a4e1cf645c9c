package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.BytesRef;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The inner loop: it gives one value of each column to the {@link BatchWriter} as one record. */
final class RecordFramer {
  private static final int LOG_APPEND_TIME = 1;

  private final BatchWriter writer;
  private final ColumnCursor offsets;
  private final ColumnCursor timestamps;
  private final ColumnCursor timestampTypes;
  private final ColumnCursor leaderEpochs;
  private final ColumnCursor keys;
  private final ColumnCursor values;
  private final @Nullable ColumnCursor headerKeys;
  private final @Nullable ColumnCursor headerValues;
  private final @Nullable ColumnCursor headerKeyBytes;
  private final @Nullable RebuiltValues rebuilt;
  private final long ticksPerMilli;
  private final boolean typesAreNames;

  /** {@code cursors} lacks the columns that the table lacks, and headers if no row has any. */
  RecordFramer(
      Map<RecordColumn, ColumnCursor> cursors,
      @Nullable RebuiltValues rebuilt,
      long ticksPerMilli,
      BatchWriter writer) {
    this.writer = writer;
    this.rebuilt = rebuilt;
    offsets = requireNonNull(cursors.get(RecordColumn.OFFSET));
    timestamps = cursors.getOrDefault(RecordColumn.TIMESTAMP, ColumnCursor.nulls());
    timestampTypes = cursors.getOrDefault(RecordColumn.TIMESTAMP_TYPE, ColumnCursor.nulls());
    leaderEpochs = cursors.getOrDefault(RecordColumn.LEADER_EPOCH, ColumnCursor.nulls());
    keys = cursors.getOrDefault(RecordColumn.KEY, ColumnCursor.nulls());
    values = cursors.getOrDefault(RecordColumn.VALUE, ColumnCursor.nulls());
    headerKeys = cursors.get(RecordColumn.HEADER_KEY);
    headerValues = cursors.get(RecordColumn.HEADER_VALUE);
    headerKeyBytes = cursors.get(RecordColumn.HEADER_KEY_BYTES);
    this.ticksPerMilli = ticksPerMilli;
    typesAreNames = timestampTypes.isBinary();
  }

  /** Frames the chunk that the cursors stand at. Returns false if it stops at {@code maxBytes}. */
  boolean frame(ChunkRows chunk, RoaringBitmap deleted, long maxBytes) {
    long nextDeleted = deleted.nextValue((int) chunk.fromRow());
    for (long row = chunk.fromRow(); row < chunk.toRow(); row++) {
      if (writer.size() > maxBytes) {
        return false;
      }
      if (row == nextDeleted) {
        long kept = Math.min(chunk.toRow(), deleted.nextAbsentValue((int) row));
        skipRecords(kept - row);
        row = kept - 1;
        nextDeleted = deleted.nextValue((int) kept);
      } else {
        frameRecord();
      }
    }
    return true;
  }

  /** A deleted value is not rebuilt, since nothing keeps the columns that only it needs. */
  private void skipRecords(long count) {
    for (long row = 0; row < count && headerKeys != null && headerValues != null; row++) {
      frameHeaders(headerKeys, headerValues);
      writer.dropHeaders();
    }
    for (ColumnCursor column :
        List.of(offsets, timestamps, timestampTypes, leaderEpochs, keys, values)) {
      column.skip(count);
    }
    if (rebuilt != null) {
      rebuilt.skip(count);
    }
  }

  private void frameRecord() {
    if (headerKeys != null && headerValues != null) {
      frameHeaders(headerKeys, headerValues);
    }
    long ticks = timestamps.nextNumber();
    writer.append(
        offsets.nextNumber(),
        ticksPerMilli == 1 ? ticks : Math.floorDiv(ticks, ticksPerMilli),
        typesAreNames
            ? timestampTypes.nextBytes().startsWith('L')
            : timestampTypes.nextNumber() == LOG_APPEND_TIME,
        (int) leaderEpochs.nextNumber(),
        keys.nextBytes(),
        rebuilt == null ? values.nextBytes() : rebuilt.next(values.nextBytes()));
  }

  private void frameHeaders(ColumnCursor names, ColumnCursor contents) {
    if (names.skipEmptyList()) {
      contents.skipEmptyList();
      if (headerKeyBytes != null) {
        headerKeyBytes.skipEmptyList();
      }
      return;
    }
    do {
      writer.header(exactKey(names.nextBytes()), contents.nextBytes());
    } while (names.listContinues());
  }

  private BytesRef exactKey(BytesRef text) {
    if (headerKeyBytes == null) {
      return text;
    }
    BytesRef bytes = headerKeyBytes.nextBytes();
    return bytes.isNull() ? text : bytes;
  }
}
