package dev.thaw.storage.record;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.Records;

/** Works on a buffer of whole batches by their headers alone. Positions are absolute. */
public final class BatchBuffers {
  private BatchBuffers() {}

  public static long baseOffset(ByteBuf batches, int position) {
    return batches.getLong(position);
  }

  public static long lastOffset(ByteBuf batches, int position) {
    return baseOffset(batches, position) + batches.getInt(position + BatchFormat.LAST_OFFSET_DELTA);
  }

  public static int size(ByteBuf batches, int position) {
    return BatchFormat.LEADER_EPOCH + batches.getInt(position + BatchFormat.LENGTH);
  }

  /** Returns the position of the first batch that reaches {@code offset}, or the buffer's end. */
  public static int find(ByteBuf batches, long offset) {
    int position = batches.readerIndex();
    while (position < batches.writerIndex() && lastOffset(batches, position) < offset) {
      position += size(batches, position);
    }
    return position;
  }

  /**
   * Returns the size of the leading whole batches that fit in {@code limit} bytes.
   *
   * @param atLeastOne whether to count the first batch however large it is
   */
  public static int fitting(ByteBuf batches, int limit, boolean atLeastOne) {
    int start = batches.readerIndex();
    int available = batches.readableBytes();
    int total = 0;
    // A broker's reply can end in part of a batch.
    while (available - total >= BatchFormat.LEADER_EPOCH) {
      long next = (long) total + size(batches, start + total);
      if (next <= total || next > available || (next > limit && !(atLeastOne && total == 0))) {
        break;
      }
      total = (int) next;
    }
    return total;
  }

  /** Like {@link #fitting}, but faster, for a buffer whose last batch is not cut off. */
  public static int fittingOfWhole(ByteBuf batches, int limit, boolean atLeastOne) {
    int size = batches.readableBytes();
    return size <= limit ? size : fitting(batches, limit, atLeastOne);
  }

  /** Returns the size of the leading batches that skip no offset from {@code offset} on. */
  public static int consecutive(ByteBuf batches, long offset) {
    int position = batches.readerIndex();
    long next = offset;
    while (position < batches.writerIndex()
        && batches.getByte(position + Records.MAGIC_OFFSET) == RecordBatch.MAGIC_VALUE_V2
        && baseOffset(batches, position) <= next
        && batches.getInt(position + BatchFormat.COUNT)
            == batches.getInt(position + BatchFormat.LAST_OFFSET_DELTA) + 1L) {
      next = lastOffset(batches, position) + 1;
      position += size(batches, position);
    }
    return position - batches.readerIndex();
  }

  /** Returns the position of the last batch of a buffer that is not empty. */
  public static int last(ByteBuf batches) {
    int position = batches.readerIndex();
    while (position + size(batches, position) < batches.writerIndex()) {
      position += size(batches, position);
    }
    return position;
  }

  /** Whether {@link #stretched} can reach {@code end}: an offset delta has 32 bits. */
  public static boolean canStretch(ByteBuf batches, int position, long end) {
    return end - 1 - baseOffset(batches, position) <= Integer.MAX_VALUE;
  }

  /**
   * Returns a copy of one batch that also covers the offsets up to {@code end}, so that a consumer
   * steps over them.
   *
   * @param endEpoch the leader epoch at {@code end}, or -1 if unknown
   */
  public static ByteBuffer stretched(ByteBuf batches, int position, long end, int endEpoch) {
    ByteBuffer batch =
        ByteBuffer.wrap(ByteBufUtil.getBytes(batches, position, size(batches, position)));
    batch.putInt(BatchFormat.LAST_OFFSET_DELTA, (int) (end - 1 - baseOffset(batches, position)));
    // A position beyond the end of its epoch would look like a truncated log to the consumer.
    if (batch.getInt(BatchFormat.LEADER_EPOCH) != endEpoch) {
      batch.putInt(BatchFormat.LEADER_EPOCH, RecordBatch.NO_PARTITION_LEADER_EPOCH);
    }
    BatchFormat.writeCrc(batch);
    return batch;
  }

  /** Returns an empty control batch that moves a consumer to {@code end}. */
  public static ByteBuffer marker(long end) {
    ByteBuffer batch = ByteBuffer.allocate(BatchFormat.HEADER_SIZE);
    BatchFormat.writeHeader(
        batch,
        end - 1,
        0,
        RecordBatch.NO_PARTITION_LEADER_EPOCH,
        BatchFormat.CONTROL_FLAG,
        RecordBatch.NO_TIMESTAMP,
        RecordBatch.NO_TIMESTAMP,
        0);
    return batch;
  }

  /**
   * Returns a transaction's commit marker at {@code end - 1}, of a producer that has no records
   * here. Unlike an empty batch, it makes librdkafka commit the position after it.
   */
  public static ByteBuffer commitMarker(long end) {
    return MemoryRecords.withEndTransactionMarker(
            end - 1,
            RecordBatch.NO_TIMESTAMP,
            RecordBatch.NO_PARTITION_LEADER_EPOCH,
            0,
            (short) 0,
            new EndTransactionMarker(ControlRecordType.COMMIT, 0))
        .buffer();
  }

  /**
   * Returns a batch that moves a consumer over a gap of less than 2^31 offsets. Its one record is
   * empty, and lies before the gap: every client skips what lies before the offset it asked for.
   */
  public static ByteBuffer overGap(Range gap) {
    BatchWriter writer = new BatchWriter(0);
    writer.append(
        gap.from() - 1,
        0,
        false,
        RecordBatch.NO_PARTITION_LEADER_EPOCH,
        new BytesRef(),
        new BytesRef());
    return stretched(
        Unpooled.wrappedBuffer(writer.finish()),
        0,
        gap.to(),
        RecordBatch.NO_PARTITION_LEADER_EPOCH);
  }
}
