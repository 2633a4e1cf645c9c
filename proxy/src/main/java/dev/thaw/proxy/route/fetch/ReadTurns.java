package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.history.ReplyShare;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.replay.ReplayService;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of one connection's cold partitions are read for a fetch, and how much of each. It
 * is confined to the event loop.
 *
 * <p>While memory can hold a chunk and some read-ahead for each of them, all are read side by side.
 * Beyond that they take turns: a few are read, and each keeps its turn until it has reached the end
 * of a chunk. So what was loaded is sent before it can be evicted, however many partitions and
 * consumers there are. The partition that has waited longest is next, so that none starves.
 */
final class ReadTurns implements AutoCloseable {
  private static final int MAX_REPLY_BYTES = 16 << 20;

  /** A smaller share than this would be mostly lost to cutting at a batch's end. */
  private static final int MIN_SHARE = 128 * 1024;

  private static final Duration IDLE_AFTER = Duration.ofSeconds(2);

  /** How many reads to start, and what each may return. */
  record Round(FetchingClient client, int reads, int replyBytes, int turnAmong) {
    ReplyShare shareOf(PartitionFetch fetch, boolean underGrant) {
      int limit = Math.min(fetch.maxBytes(), replyBytes);
      return new ReplyShare(
          client, Math.min(limit, replyBytes / reads), limit, turnAmong, underGrant);
    }

    boolean takesTurns() {
      return turnAmong > 0;
    }
  }

  private record Ranked<T>(long rank, T item) {}

  private final ReplayService replay;
  private final ColdReadQuota quota;
  private final EventExecutor loop;
  private final Map<WirePartition, Long> lastServed = new HashMap<>();

  /** The offsets that were prefetched for each partition's next turn. */
  private final Map<WirePartition, Long> prefetched = new HashMap<>();

  private long servedCount;

  /** The most that one partition has returned since the last round began. */
  private int largestRead = Integer.MAX_VALUE;

  /** How many partitions may be under way. */
  private int width;

  private @Nullable Round lastRound;
  private long lastRecords;
  private boolean isReplaying;

  ReadTurns(ReplayService replay, ColdReadQuota quota, EventExecutor loop) {
    this.replay = replay;
    this.quota = quota;
    this.loop = loop;
  }

  /** Plans no more reads than the reply has room for. {@code wanted} must not be empty. */
  Round plan(FetchingClient client, List<PartitionFetch> wanted, int maxBytes) {
    int replyBytes = Math.max(1, quota.replyBytes(Math.min(maxBytes, MAX_REPLY_BYTES)));
    int limit = Math.max(1, Math.min(wanted.get(0).maxBytes(), replyBytes));
    if (lastRound == null) {
      countAsReplaying();
    }
    int replays = quota.replays() + (isReplaying ? 0 : 1);
    int all = replay.partitionsAtOnce(limit);
    // A group's members start together, and the first must not take the memory of all.
    width = Math.min(all / replays, Math.max(all / 4, 2 * width));

    boolean takesTurns = wanted.size() > width;
    int most = Math.max(1, Math.min(wanted.size(), width));
    // Partitions that have little to give cannot fill a reply, so more of them are asked.
    int share =
        largestRead < replyBytes / most / 2 ? 1 : takesTurns ? limit : Math.min(limit, MIN_SHARE);
    lastRound =
        new Round(
            client,
            Math.min(most, replyBytes / share),
            replyBytes,
            takesTurns ? wanted.size() * replays : 0);
    return lastRound;
  }

  /** Whether the partitions of the last fetch take turns. */
  boolean takesTurns() {
    return lastRound != null && lastRound.takesTurns();
  }

  /** Hands over the partitions that are next in turn, each once for an offset. */
  void forNextInTurn(
      List<PartitionFetch> wanted,
      Set<WirePartition> served,
      BiConsumer<PartitionFetch, Round> prefetch) {
    Round round = lastRound;
    if (round == null || !round.takesTurns()) {
      return;
    }
    leastServedFirst(wanted, PartitionFetch::partition).stream()
        .filter(fetch -> !served.contains(fetch.partition()) && !hasTurn(fetch.partition()))
        .limit(round.reads())
        .filter(
            fetch ->
                !Objects.equals(prefetched.put(fetch.partition(), fetch.offset()), fetch.offset()))
        .forEach(fetch -> prefetch.accept(fetch, round));
  }

  /** Call this before the reads of a reply are noted. */
  void beginReply() {
    largestRead = 0;
  }

  void noteRead(ColdAnswer.Records records) {
    largestRead = Math.max(largestRead, records.read().batches().readableBytes());
    // A consumer that follows a table topic's end holds no memory between its fetches.
    if (records.isMidway()) {
      countAsReplaying();
    }
  }

  private void countAsReplaying() {
    lastRecords = System.nanoTime();
    if (!isReplaying) {
      isReplaying = true;
      quota.countReplay(true);
      watchForIdleness();
    }
  }

  <T> List<T> leastServedFirst(List<T> items, Function<T, WirePartition> partition) {
    if (items.size() < 2) {
      return items;
    }
    return items.stream()
        .map(item -> new Ranked<>(lastServed.getOrDefault(partition.apply(item), 0L), item))
        .sorted(Comparator.comparingLong(Ranked::rank))
        .map(Ranked::item)
        .toList();
  }

  /** Sends a partition to the back of the queue. */
  void markServed(WirePartition partition) {
    lastServed.put(partition, ++servedCount);
  }

  /**
   * Puts a partition before all that wait, since the rest of its chunk is taking up memory. If more
   * have a turn than are read at once, those that began first end first.
   */
  void keepTurn(WirePartition partition) {
    lastServed.merge(partition, Long.MIN_VALUE + ++servedCount, Math::min);
  }

  private boolean hasTurn(WirePartition partition) {
    return lastServed.getOrDefault(partition, 0L) < 0;
  }

  boolean hasServedAny() {
    return servedCount > 0;
  }

  @Override
  public void close() {
    if (isReplaying) {
      isReplaying = false;
      width = 0;
      quota.countReplay(false);
    }
  }

  private void watchForIdleness() {
    loop.schedule(
        () -> {
          if (isReplaying && System.nanoTime() - lastRecords < IDLE_AFTER.toNanos()) {
            watchForIdleness();
          } else {
            close();
          }
        },
        IDLE_AFTER.toMillis(),
        MILLISECONDS);
  }
}
