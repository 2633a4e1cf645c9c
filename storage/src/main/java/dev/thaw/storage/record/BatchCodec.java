package dev.thaw.storage.record;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a batch's records are compressed. */
public enum BatchCodec {
  NONE,
  GZIP,
  SNAPPY,
  LZ4,
  ZSTD;

  /** Returns nothing for a name that a later Thaw may have written. */
  public static Optional<BatchCodec> named(@Nullable String name) {
    return Arrays.stream(values()).filter(codec -> codec.toString().equals(name)).findFirst();
  }

  /** The name that Kafka's settings use. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
