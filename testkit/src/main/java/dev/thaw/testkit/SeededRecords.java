package dev.thaw.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Makes awkward records. The same seed gives the same records. */
public final class SeededRecords {
  private static final long[] ABSURD_TIMESTAMPS = {
    0, 1, 253_402_300_800_000L, Long.MAX_VALUE / 2, Long.MAX_VALUE
  };

  private final Random random;

  public SeededRecords(long seed) {
    random = new Random(seed);
  }

  public Random random() {
    return random;
  }

  /**
   * Returns a record that a producer can send. It may have null or empty fields, repeated headers,
   * and an unsorted or absurd timestamp.
   */
  public SeenRecord next(int partition, long offset) {
    List<Header> headers = new ArrayList<>();
    for (int count = random.nextInt(3) == 0 ? random.nextInt(5) : 0; count > 0; count--) {
      ByteBuffer value = field(12);
      headers.add(
          new RecordHeader(
              List.of("trace", "trace", "", "ключ").get(random.nextInt(4)),
              Utils.toNullableArray(value)));
    }
    long timestamp =
        random.nextInt(200) == 0
            ? ABSURD_TIMESTAMPS[random.nextInt(ABSURD_TIMESTAMPS.length)]
            : 1_700_000_000_000L + offset * 10 + random.nextInt(2000);
    return new SeenRecord(
        partition,
        offset,
        timestamp,
        TimestampType.CREATE_TIME,
        field(16),
        field(random.nextInt(50) == 0 ? 5000 : 300),
        headers);
  }

  /**
   * Returns a partition as a table could hold it, which adds small and huge gaps, missing
   * timestamps and append times.
   */
  public List<SeenRecord> partition(int partition, int count) {
    List<SeenRecord> records = new ArrayList<>();
    long offset = 0;
    for (int i = 0; i < count; i++) {
      SeenRecord record = next(partition, offset);
      boolean appendTime = i / 100 % 5 == 4;
      long timestamp =
          appendTime
              ? 1_700_000_000_000L + i / 7
              : random.nextInt(300) == 0
                  ? List.of(-1L, -5L, Long.MIN_VALUE).get(i % 3)
                  : record.timestamp();
      records.add(
          new SeenRecord(
              partition,
              offset,
              timestamp,
              appendTime ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME,
              record.key(),
              record.value(),
              record.headers()));
      offset +=
          random.nextInt(2000) == 0
              ? 5_000_000_000L
              : random.nextInt(10) == 0 ? 1 + random.nextInt(40) : 1;
    }
    return records;
  }

  public byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  private @Nullable ByteBuffer field(int maxSize) {
    return switch (random.nextInt(10)) {
      case 0 -> null;
      case 1 -> ByteBuffer.allocate(0);
      // Repeats and shared prefixes exercise Parquet's dictionary and delta encodings.
      case 2, 3, 4 -> ByteBuffer.wrap(("common-prefix-" + random.nextInt(20)).getBytes(UTF_8));
      default -> ByteBuffer.wrap(bytes(random.nextInt(maxSize)));
    };
  }
}
