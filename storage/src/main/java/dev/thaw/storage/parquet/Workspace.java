package dev.thaw.storage.parquet;

import dev.thaw.storage.batch.BatchWriter;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/** The buffers of one decoding. Closing it leaves them to the next, which may be of any topic. */
final class Workspace implements AutoCloseable {
  private static final int MAX_KEPT_BYTES = 2 << 20;

  private static final BlockingDeque<Workspace> IDLE =
      new LinkedBlockingDeque<>(Math.min(8, Runtime.getRuntime().availableProcessors()));

  final Decompressor decompressor = new Decompressor();
  final BatchWriter writer = new BatchWriter(0);
  private final Map<Role, Page> pages = new EnumMap<>(Role.class);
  private final BlockingDeque<Workspace> home;

  private Workspace(BlockingDeque<Workspace> home) {
    this.home = home;
  }

  static Workspace take() {
    return takeFrom(IDLE);
  }

  static Workspace takeFrom(BlockingDeque<Workspace> idle) {
    Workspace used = idle.pollFirst();
    return used != null ? used : new Workspace(idle);
  }

  /** An empty one, for that column. */
  Page page(Role role) {
    return pages.computeIfAbsent(role, key -> new Page());
  }

  @Override
  public void close() {
    boolean keep =
        writer.capacity() + pages.values().stream().mapToLong(Page::heapBytes).sum()
            <= MAX_KEPT_BYTES;
    if (keep) {
      writer.clear();
      pages.values().forEach(Page::wipe);
    }
    if (!keep || !home.offerFirst(this)) {
      decompressor.close();
    }
  }
}
