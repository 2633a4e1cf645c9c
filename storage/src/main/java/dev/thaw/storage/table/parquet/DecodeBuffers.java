package dev.thaw.storage.table.parquet;

import dev.thaw.storage.record.BatchWriter;
import java.util.EnumMap;
import java.util.Map;

/** The buffers of one decoding. Closing wipes them for the next, which may be of any topic. */
final class DecodeBuffers implements AutoCloseable {
  private static final int MAX_KEPT_BYTES = 2 << 20;

  final PageDecompressor decompressor = new PageDecompressor();
  final BatchWriter writer = new BatchWriter(0);
  private final Map<RecordColumn, DecodedPage> pages = new EnumMap<>(RecordColumn.class);
  private final ParquetResources owner;

  DecodeBuffers(ParquetResources owner) {
    this.owner = owner;
  }

  /** Returns an empty page for that column. */
  DecodedPage page(RecordColumn kind) {
    return pages.computeIfAbsent(kind, key -> new DecodedPage());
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
    if (!keep || !owner.keep(this)) {
      decompressor.close();
    }
  }
}
