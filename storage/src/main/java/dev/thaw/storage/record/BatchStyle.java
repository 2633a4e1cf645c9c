package dev.thaw.storage.record;

/**
 * How records are packed into batches. Each style is cached on its own, so there are only a few.
 *
 * @param batchBytes about the most that a batch holds before compression, unless one record is more
 */
public record BatchStyle(BatchCodec codec, int batchBytes) {
  /** Small enough that a reply can be cut close to any ordinary byte limit. */
  public static final BatchStyle PLAIN = new BatchStyle(BatchCodec.NONE, 64 * 1024);

  /** Larger batches compress better, and still shrink to about the size of a plain one. */
  private static final int MAX_COMPRESSED = 256 * 1024;

  private static final int MIN_BYTES = 1024;

  /** Returns the style of which about four batches or more fit in a fetch's limit. */
  public static BatchStyle fitting(BatchCodec codec, int limit) {
    int most = codec == BatchCodec.NONE ? PLAIN.batchBytes : MAX_COMPRESSED;
    return new BatchStyle(
        codec, Math.min(most, Integer.highestOneBit(Math.max(MIN_BYTES, limit / 4))));
  }

  public BatchStyle uncompressed() {
    return new BatchStyle(BatchCodec.NONE, Math.min(batchBytes, PLAIN.batchBytes));
  }
}
