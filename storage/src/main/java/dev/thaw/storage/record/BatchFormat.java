package dev.thaw.storage.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.record.internal.RecordBatch;

/** Where a v2 batch keeps its header fields, in bytes from its start. */
final class BatchFormat {
  static final int LENGTH = 8;
  static final int LEADER_EPOCH = 12;
  static final int CRC = 17;
  static final int ATTRIBUTES = 21;
  static final int LAST_OFFSET_DELTA = 23;
  static final int COUNT = 57;
  static final int HEADER_SIZE = 61;

  static final short LOG_APPEND_TIME_FLAG = 0x08;
  static final short CONTROL_FLAG = 0x20;

  private BatchFormat() {}

  /** Fills in the header of {@code batch}, whose records are in place. */
  static void writeHeader(
      ByteBuffer batch,
      long baseOffset,
      int lastOffsetDelta,
      int leaderEpoch,
      short attributes,
      long baseTimestamp,
      long maxTimestamp,
      int count) {
    batch
        .duplicate()
        .putLong(baseOffset)
        .putInt(batch.remaining() - LEADER_EPOCH)
        .putInt(leaderEpoch)
        .put(RecordBatch.MAGIC_VALUE_V2)
        .putInt(0)
        .putShort(attributes)
        .putInt(lastOffsetDelta)
        .putLong(baseTimestamp)
        .putLong(maxTimestamp)
        .putLong(RecordBatch.NO_PRODUCER_ID)
        .putShort(RecordBatch.NO_PRODUCER_EPOCH)
        .putInt(RecordBatch.NO_SEQUENCE)
        .putInt(count);
    writeCrc(batch);
  }

  static void writeCrc(ByteBuffer batch) {
    CRC32C crc = new CRC32C();
    crc.update(batch.duplicate().position(batch.position() + ATTRIBUTES));
    batch.putInt(batch.position() + CRC, (int) crc.getValue());
  }

  /** Corrects the header of {@code batch}, whose records have been replaced by compressed ones. */
  static void markCompressed(ByteBuffer batch, int codecId) {
    batch.putInt(LENGTH, batch.remaining() - LEADER_EPOCH);
    batch.putShort(ATTRIBUTES, (short) (batch.getShort(ATTRIBUTES) | codecId));
    writeCrc(batch);
  }
}
