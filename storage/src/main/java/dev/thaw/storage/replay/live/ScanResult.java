package dev.thaw.storage.replay.live;

import dev.thaw.storage.record.KafkaRecord;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** All the records that match from some offset of a partition up to {@code end}. */
public record ScanResult(List<KafkaRecord> records, long end) {
  private static final int RECORD_BYTES = 200;
  private static final int HEADER_BYTES = 100;

  /** About what a record takes in a batch. */
  static long sizeOf(KafkaRecord record) {
    long bytes = 8L + length(record.key()) + length(record.value());
    for (Header header : record.headers()) {
      bytes += header.key().length() + (header.value() == null ? 0 : header.value().length);
    }
    return bytes;
  }

  ScanResult from(long offset) {
    return new ScanResult(
        records.stream().filter(record -> record.offset() >= offset).toList(), end);
  }

  long heapBytes() {
    return RECORD_BYTES
        + records.stream()
            .mapToLong(
                record ->
                    sizeOf(record) + RECORD_BYTES + (long) HEADER_BYTES * record.headers().length)
            .sum();
  }

  private static int length(@Nullable ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining();
  }
}
