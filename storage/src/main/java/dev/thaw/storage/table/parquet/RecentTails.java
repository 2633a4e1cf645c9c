package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import org.apache.iceberg.io.InputFile;

/**
 * The ends of the small files that were just opened. The read for a footer takes in many of such a
 * file's pages too, and they are needed a moment later. Thread-safe.
 */
final class RecentTails {
  static final RecentTails NONE = new RecentTails(0);

  private static final byte[] NO_BYTES = {};

  /** A larger file's tail is too small a part of it to matter. */
  private static final int MAX_FILE_BYTES = 512 * 1024;

  private final long maxBytes;
  private final Cache<String, byte[]> byLocation;

  RecentTails(long maxBytes) {
    this.maxBytes = maxBytes;
    this.byLocation =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .<String, byte[]>weigher((location, tail) -> tail.length + 512)
            .expireAfterWrite(Duration.ofSeconds(30))
            .build();
  }

  void keepIfSmall(InputFile file, ByteRanges tail, int length) {
    if (file.getLength() <= MAX_FILE_BYTES) {
      keep(file, tail, length);
    }
  }

  void keep(InputFile file, ByteRanges tail, int length) {
    long end = file.getLength();
    if (maxBytes > 0) {
      byLocation.put(
          file.location(),
          tail.source(new ByteRanges.Extent(Math.max(0, end - length), end)).readAllBytes());
    }
  }

  /** Returns the file's last bytes, of which there may be none. */
  byte[] of(InputFile file) {
    return requireNonNullElse(byLocation.getIfPresent(file.location()), NO_BYTES);
  }

  /** Call this when a read has failed: the bytes may be damaged, and the file since restored. */
  void forget(InputFile file) {
    byLocation.invalidate(file.location());
  }
}
