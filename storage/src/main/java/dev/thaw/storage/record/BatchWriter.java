package dev.thaw.storage.record;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Frames records, given in offset order, into v2 batches. Kafka's builder is not used, because this
 * is the cold path's inner loop: this class makes no object per record.
 */
public final class BatchWriter {
  private BatchStyle style = BatchStyle.PLAIN;
  private @Nullable BatchCompressor compressor;

  private byte[] out;
  private int position;

  private byte[] headers = new byte[256];
  private int headersSize;
  private int headerCount;

  private int batchStart;
  private int count;
  private long baseOffset;
  private long lastOffset;
  private long baseTimestamp;
  private long maxTimestamp;
  private boolean batchLogAppendTime;
  private int batchEpoch;

  public BatchWriter(int expectedBytes) {
    out = new byte[expectedBytes];
  }

  /** Packs all that follows in this style. */
  public BatchWriter use(BatchStyle newStyle) {
    style = newStyle;
    return this;
  }

  /** Forgets the headers of a record that will not be appended. */
  public void dropHeaders() {
    headersSize = 0;
    headerCount = 0;
  }

  /** Adds a header to the record that is appended next. Kafka has none without a key. */
  public void header(BytesRef key, BytesRef value) {
    if (key.isNull()) {
      return;
    }
    headers = grown(headers, (long) headersSize + key.framedSize() + value.framedSize());
    headersSize = VarintWriter.writeField(headers, headersSize, key);
    headersSize = VarintWriter.writeField(headers, headersSize, value);
    headerCount++;
  }

  public void append(
      long offset,
      long timestamp,
      boolean logAppendTime,
      int leaderEpoch,
      BytesRef key,
      BytesRef value) {
    int payload =
        key.framedSize() + value.framedSize() + VarintWriter.size(headerCount) + headersSize;
    if (count == 0 || !fitsBatch(offset, timestamp, logAppendTime, leaderEpoch, payload)) {
      startBatch(offset, timestamp, logAppendTime, leaderEpoch);
    }
    // The delta may overflow for absurd timestamps. Readers add it back the same way.
    long timestampDelta = timestamp - baseTimestamp;
    long offsetDelta = offset - baseOffset;
    int size = 1 + VarintWriter.size(timestampDelta) + VarintWriter.size(offsetDelta) + payload;
    if (out.length - position < size + VarintWriter.MAX_BYTES) {
      out = grown(out, (long) position + size + VarintWriter.MAX_BYTES);
    }

    byte[] to = out;
    int at = VarintWriter.write(to, position, size);
    to[at++] = 0; // attributes
    at = VarintWriter.write(to, at, timestampDelta);
    at = VarintWriter.write(to, at, offsetDelta);
    at = VarintWriter.writeField(to, at, key);
    at = VarintWriter.writeField(to, at, value);
    at = VarintWriter.write(to, at, headerCount);
    if (headerCount > 0) {
      System.arraycopy(headers, 0, to, at, headersSize);
      at += headersSize;
      dropHeaders();
    }
    position = at;
    count++;
    lastOffset = offset;
    maxTimestamp = Math.max(maxTimestamp, timestamp);
  }

  public void append(KafkaRecord record) {
    BytesRef key = new BytesRef();
    BytesRef value = new BytesRef();
    for (Header header : record.headers()) {
      byte[] bytes = header.value();
      header(
          key.set(BinaryKeyHeader.keyBytes(header)),
          value.set(bytes == null ? null : ByteBuffer.wrap(bytes)));
    }
    append(
        record.offset(),
        record.timestamp(),
        record.logAppendTime(),
        record.leaderEpoch(),
        key.set(record.key()),
        value.set(record.value()));
  }

  public int size() {
    return position;
  }

  public long capacity() {
    return (long) out.length + headers.length + (compressor == null ? 0 : compressor.capacity());
  }

  public void reserve(int bytes) {
    out = grown(out, bytes);
  }

  /** Forgets what was appended, also half a record. */
  public void clear() {
    position = 0;
    count = 0;
    dropHeaders();
  }

  /** Returns what was appended and starts afresh. The bytes are valid until the next append. */
  public ByteBuffer finish() {
    endBatch();
    ByteBuffer batches = ByteBuffer.wrap(out, 0, position);
    position = 0;
    if (style.codec() == BatchCodec.NONE) {
      return batches;
    }
    if (compressor == null) {
      compressor = new BatchCompressor();
    }
    return compressor.compress(batches, style.codec());
  }

  private boolean fitsBatch(
      long offset, long timestamp, boolean logAppendTime, int leaderEpoch, int payload) {
    return position - batchStart + (long) payload <= style.batchBytes()
        && offset - baseOffset <= Integer.MAX_VALUE
        && leaderEpoch == batchEpoch
        && logAppendTime == batchLogAppendTime
        // Readers give every record of such a batch the batch's timestamp.
        && (!logAppendTime || timestamp == baseTimestamp);
  }

  private void startBatch(long offset, long timestamp, boolean logAppendTime, int leaderEpoch) {
    endBatch();
    batchStart = position;
    position += BatchFormat.HEADER_SIZE;
    baseOffset = offset;
    baseTimestamp = timestamp;
    maxTimestamp = timestamp;
    batchLogAppendTime = logAppendTime;
    batchEpoch = leaderEpoch;
  }

  private void endBatch() {
    if (count > 0) {
      BatchFormat.writeHeader(
          ByteBuffer.wrap(out, batchStart, position - batchStart),
          baseOffset,
          (int) (lastOffset - baseOffset),
          batchEpoch,
          batchLogAppendTime ? BatchFormat.LOG_APPEND_TIME_FLAG : 0,
          baseTimestamp,
          maxTimestamp,
          count);
      count = 0;
    }
  }

  private static byte[] grown(byte[] array, long size) {
    return size <= array.length
        ? array
        : Arrays.copyOf(array, Math.toIntExact(Math.max(size, array.length * 3L / 2)));
  }
}
