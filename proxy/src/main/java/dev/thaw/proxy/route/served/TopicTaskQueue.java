package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Keeps at most one task waiting for each topic, which bounds the executor's queue. Callers share a
 * task only until it begins, so each gets a result that is no older than its call.
 */
final class TopicTaskQueue {
  private final Executor threads;
  private final Map<String, CompletableFuture<?>> waiting = new HashMap<>();

  TopicTaskQueue(Executor threads) {
    this.threads = threads;
  }

  synchronized CompletableFuture<?> run(String topic, Runnable task) {
    return waiting.computeIfAbsent(
        topic,
        name ->
            completedFuture(name)
                .thenRunAsync(
                    () -> {
                      begin(name);
                      task.run();
                    },
                    threads));
  }

  private synchronized void begin(String topic) {
    waiting.remove(topic);
  }
}
