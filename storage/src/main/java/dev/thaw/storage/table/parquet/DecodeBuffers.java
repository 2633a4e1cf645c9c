package dev.thaw.storage.table.parquet;

import dev.thaw.storage.record.BatchWriter;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/** The buffers of one decoding. Closing it leaves them to the next, which may be of any topic. */
final class DecodeBuffers implements AutoCloseable {
  private static final int MAX_KEPT_BYTES = 2 << 20;

  private static final BlockingDeque<DecodeBuffers> IDLE =
      new LinkedBlockingDeque<>(Math.min(8, Runtime.getRuntime().availableProcessors()));

  final PageDecompressor decompressor = new PageDecompressor();
  final BatchWriter writer = new BatchWriter(0);
  private final Map<RecordColumn, DecodedPage> pages = new EnumMap<>(RecordColumn.class);
  private final BlockingDeque<DecodeBuffers> home;

  private DecodeBuffers(BlockingDeque<DecodeBuffers> home) {
    this.home = home;
  }

  static DecodeBuffers take() {
    return takeFrom(IDLE);
  }

  static DecodeBuffers takeFrom(BlockingDeque<DecodeBuffers> idle) {
    DecodeBuffers used = idle.pollFirst();
    return used != null ? used : new DecodeBuffers(idle);
  }

  /** An empty one, for that column. */
  DecodedPage page(RecordColumn role) {
    return pages.computeIfAbsent(role, key -> new DecodedPage());
  }

  @Override
  public void close() {
    boolean keep =
        writer.capacity() + pages.values().stream().mapToLong(DecodedPage::heapBytes).sum()
            <= MAX_KEPT_BYTES;
    if (keep) {
      writer.clear();
      pages.values().forEach(DecodedPage::wipe);
    }
    if (!keep || !home.offerFirst(this)) {
      decompressor.close();
    }
  }
}
