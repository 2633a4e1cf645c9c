package dev.thaw.proxy.route.history;

import dev.thaw.storage.record.Range;
import java.util.Optional;

/**
 * What to do next about one partition's fetch: a step to carry out, or the final {@link
 * ColdAnswer}.
 */
public sealed interface FetchPlan
    permits ColdAnswer,
        FetchPlan.LoadNextTable,
        FetchPlan.Refresh,
        FetchPlan.CheckClaims,
        FetchPlan.Read,
        FetchPlan.ReadInHole,
        FetchPlan.Fail {
  /** The tables so far lack the offset. Plan again with the next older one added. */
  record LoadNextTable() implements FetchPlan {}

  /** Cached facts are not enough. Plan again with fresh log bounds and snapshots. */
  record Refresh() implements FetchPlan {}

  /** No table covers the offset. Fail if a claim says that some table did, and otherwise go on. */
  record CheckClaims(FetchPlan then) implements FetchPlan {}

  /**
   * Read the last table that was loaded, from the fetch's offset up to {@code end}.
   *
   * @param hole lost offsets that the read steps over, and that must be logged
   * @param stopAtGap whether to stop before any missing offset, since the broker may have its
   *     record
   * @param checkDeletedKeys whether Kafka may have cleaned away tombstones that the table lacks
   */
  record Read(long end, Optional<Range> hole, boolean stopAtGap, boolean checkDeletedKeys)
      implements FetchPlan {}

  /** Serve the offset if it has a row, and otherwise fail: the topic forbids skipping this hole. */
  record ReadInHole(Range hole) implements FetchPlan {}

  /** Give the client a retriable error, and log the cause. */
  record Fail(String cause) implements FetchPlan {}

  /** Whether the broker must have refused this very fetch. A grant is enough for a plain read. */
  default boolean needsTheBrokersReply() {
    return !(this instanceof LoadNextTable || (this instanceof Read read && read.hole.isEmpty()));
  }
}
