package dev.thaw.storage.replay.cache;

import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.settings.ReadOptions;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Records in strictly rising offset order, cut into chunks that can be loaded on their own. {@code
 * TunedParquetRun} decodes them from Parquet pages, and {@code MergedRun} from sorted copies.
 */
public interface SortedRun {
  /** What storage has for some chunks, in memory and still compressed. */
  interface Pages {
    /** Passes on the batches of each chunk in [from, to). They are valid only during the call. */
    void decode(int from, int to, Consumer<ByteBuffer> sink);

    /** Lets the memory be reused. No decoding may be under way or follow. */
    default void recycle() {}
  }

  /**
   * Equal only for runs that have the same chunks, whichever snapshot they were found in. The
   * caches go by it, so each kind of run declares its own.
   */
  interface Key {}

  Key key();

  /** Returns the same chunks as these options ask for them. Each style has a key of its own. */
  SortedRun readWith(ReadOptions options);

  BatchStyle style();

  /** Whether decoding is slower than any consumer, so that reading ahead should use every core. */
  default boolean isSlowToDecode() {
    return style().codec() != BatchCodec.NONE;
  }

  int chunks();

  /** About how large a chunk is as batches. */
  long bytes(int chunk);

  /** How large the pages of the chunks in [from, to) are. */
  long pageBytes(int from, int to);

  /** About how much memory decoding the chunks in [from, to) takes, beside pages and result. */
  long workingBytes(int from, int to);

  /** Blocks until it has the pages of the chunks in [from, to). */
  Pages fetch(int from, int to);
}
