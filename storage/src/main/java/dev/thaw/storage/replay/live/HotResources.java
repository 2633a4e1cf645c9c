package dev.thaw.storage.replay.live;

import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.threads.DaemonThreads;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** What the hot ends of all filtered topics share. It is thread-safe. */
public final class HotResources implements AutoCloseable {
  private static final long MIN_SHARE = 1 << 20;

  final Map<String, Object> clientProperties;
  final ThreadFactory threads = new DaemonThreads("thaw-follow");

  /** Counts the filters whose source is being read. */
  final AtomicInteger active = new AtomicInteger();

  private final MemoryBudget budget;
  private final Executor workers;
  private volatile boolean isClosed;

  public HotResources(Map<String, Object> clientProperties, MemoryBudget budget, Executor workers) {
    this.clientProperties = clientProperties;
    this.budget = budget;
    this.workers = workers;
  }

  public Executor workers() {
    return workers;
  }

  /** Frames records. The caller releases the result. */
  public ByteBuf batchesOf(List<KafkaRecord> records, BatchStyle style) {
    BatchWriter writer = new BatchWriter(0).use(style);
    records.forEach(writer::append);
    return records.isEmpty() ? Unpooled.EMPTY_BUFFER : budget.copyOf(writer.finish());
  }

  @Override
  public void close() {
    isClosed = true;
  }

  boolean isClosed() {
    return isClosed;
  }

  /** The heap that one filter may fill with its matches. */
  long share() {
    return Math.max(MIN_SHARE, budget.limit() / 8 / Math.max(1, active.get()));
  }
}
