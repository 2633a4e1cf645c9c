package dev.thaw.proxy.route.history;

import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.replay.settings.ReadOptions;

/**
 * One partition's share of a reply.
 *
 * @param fetchLimit the client's own limit for the partition. Unlike the share, it stays the same
 *     from fetch to fetch, so it decides the size of batches.
 * @param turnAmong as in {@link ReadOptions}
 * @param underGrant whether the broker has not been asked about this very fetch
 */
public record ReplyShare(
    FetchingClient client, int maxBytes, int fetchLimit, int turnAmong, boolean underGrant) {
  /** Returns the share for a read whose records stay in this process. */
  public static ReplyShare ofThaw(int maxBytes) {
    return new ReplyShare(
        new FetchingClient("127.0.0.1", "", "", (short) 0), maxBytes, maxBytes, 0, false);
  }

  public ReplyShare afterTheBrokersReply() {
    return new ReplyShare(client, maxBytes, fetchLimit, turnAmong, false);
  }

  ReadOptions options(BatchCodec codec) {
    return new ReadOptions(maxBytes, BatchStyle.fitting(codec, fetchLimit), turnAmong);
  }

  /** Starts to load what this share would hold from that offset on, if the table has the offset. */
  void prefetch(RouteContext context, ServedTopic topic, int partition, long offset) {
    context
        .replay()
        .tracked(topic.source())
        .flatMap(TableLoader::current)
        .filter(
            snapshot ->
                snapshot
                    .coverage(partition)
                    .filter(covered -> covered.start() <= offset && offset < covered.end())
                    .isPresent())
        .ifPresent(
            snapshot ->
                context
                    .codecs()
                    .known(topic, snapshot, client)
                    .ifPresent(codec -> snapshot.prefetch(partition, offset, options(codec))));
  }
}
