package dev.thaw.storage.kafka;

import dev.thaw.storage.failure.ErrorCauses;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Waits for the admin client's answers. */
public final class AdminFutures {
  private AdminFutures() {}

  /** A failure's message says that {@code action} could not be done. */
  public static <T> T get(KafkaFuture<T> future, String action) {
    try {
      return completable(future).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        throw new IllegalStateException("cannot " + action + ": it does not exist");
      }
      throw new IllegalStateException("cannot " + action, e.getCause());
    }
  }

  public static <T> CompletableFuture<T> completable(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture();
  }

  static boolean isUnknownTopic(KafkaFuture<?> future) {
    Throwable failure = completable(future).handle((answer, thrown) -> thrown).join();
    return failure != null && ErrorCauses.isA(UnknownTopicOrPartitionException.class, failure);
  }
}
