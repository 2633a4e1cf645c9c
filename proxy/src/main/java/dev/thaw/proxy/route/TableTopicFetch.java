package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.storage.history.TableLoader;
import dev.thaw.storage.history.TableView;
import dev.thaw.storage.progress.Range;
import java.util.concurrent.CompletableFuture;

/**
 * Answers one partition of a table topic's fetch. The broker's reply says only that the client may
 * read.
 */
record TableTopicFetch(
    Archives archives, ServedTopic topic, int partition, long offset, int maxBytes) {
  CompletableFuture<ColdAnswer> answer() {
    return archives
        .tableTopic(topic, false)
        // Another replica may have given out offsets that this one has yet to hear of.
        .thenCompose(
            view ->
                offset > offsets(view, partition).to()
                    ? archives.tableTopic(topic, true)
                    : completedFuture(view))
        .thenCompose(this::answer);
  }

  /** A partition that only Kafka's stand-in has is empty. */
  static Range offsets(TableView view, int partition) {
    return view.coverage(partition)
        .map(coverage -> new Range(coverage.start(), coverage.end()))
        .orElse(new Range(0, 0));
  }

  /**
   * An offset below the first is a gap: out-of-range could send the consumer past rows that it has
   * not seen.
   */
  private CompletableFuture<ColdAnswer> answer(TableView view) {
    Range offsets = offsets(view, partition);
    if (offset < 0 || offset > offsets.to()) {
      return completedFuture(new ColdAnswer.OutOfRange());
    }
    TableLoader loader = archives.history().track(topic.source());
    LogBounds bounds = new LogBounds(offsets.to(), offsets.to(), offsets.to());
    return offset == offsets.to()
        ? completedFuture(new ColdAnswer.AtEnd(bounds, offsets.from(), loader.refreshSoon()))
        : loader
            .watch(view.read(partition, offset, offsets.to(), maxBytes))
            .thenApply(slice -> new ColdAnswer.Records(slice, bounds, offsets.from()));
  }
}
