package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.replay.DeletedKeyCheck;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.AuthorizationException;

/**
 * Holds back the replay of a compacted topic while its archiver is so far behind that a deleted key
 * would come back: the table has the value, and Kafka no longer has the tombstone.
 */
public final class DeletedKeyGuard implements AutoCloseable {
  private static final int THREADS = 2;

  private record Archived(TableBinding table, int partition, long end) {}

  private final ThrottledLog log = new ThrottledLog(DeletedKeyGuard.class);

  private final ReplayService history;
  private final TopicDirectory directory;
  private final DeletedKeyCheck check;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, new DaemonThreads("thaw-keys"));

  /** A replay waits only for the first look. Later ones run beside it. */
  private final AsyncLoadingCache<Archived, Optional<String>> faults =
      Caffeine.newBuilder()
          .maximumSize(100_000)
          .refreshAfterWrite(Duration.ofSeconds(10))
          .expireAfterAccess(Duration.ofMinutes(1))
          .buildAsync((key, ignored) -> CompletableFuture.supplyAsync(() -> look(key), threads));

  public DeletedKeyGuard(
      Admin admin,
      ReplayService history,
      TopicDirectory directory,
      Map<String, Object> clientProperties) {

    this.history = history;
    this.directory = directory;
    this.check = new DeletedKeyCheck(admin, history, clientProperties);
  }

  /** For a table whose archive of the partition ends at {@code end}, below the end of the log. */
  public CompletableFuture<?> requireNoneRevived(TableBinding table, int partition, long end) {
    return directory
        .policy(table.topic())
        .thenCompose(
            policy ->
                !policy.map(CleanupPolicy::compacts).orElse(true)
                    ? completedFuture(Optional.<String>empty())
                    : faults.get(new Archived(table, partition, end)))
        .thenAccept(
            fault ->
                fault.ifPresent(
                    cause -> {
                      throw new IllegalStateException(cause);
                    }));
  }

  /** Why replays are being held back, by topic. */
  public Map<String, String> held() {
    Map<String, String> held = new HashMap<>();
    faults
        .synchronous()
        .asMap()
        .forEach(
            (archived, fault) ->
                fault
                    .filter(cause -> isCurrent(archived))
                    .ifPresent(
                        cause -> held.put(archived.table.topic(), "Its replays wait: " + cause)));
    return held;
  }

  @Override
  public void close() {
    threads.shutdown();
    check.close();
  }

  private boolean isCurrent(Archived archived) {
    return history
        .tracked(archived.table)
        .flatMap(TableLoader::current)
        .flatMap(view -> view.coverage(archived.partition))
        .filter(coverage -> coverage.end() == archived.end)
        .isPresent();
  }

  private Optional<String> look(Archived archived) {
    String topic = archived.table.topic();
    try {
      return check.fault(
          archived.table, archived.partition, archived.end, directory.policy(topic).join());
    } catch (RuntimeException e) {
      if (!ErrorCauses.isA(AuthorizationException.class, e)) {
        throw e;
      }
      log.warn(
          topic,
          "Cannot check that a replay of {} keeps deleted keys deleted. Allow Thaw's own user READ"
              + " and DESCRIBE_CONFIGS on it",
          topic);
      return Optional.empty();
    }
  }
}
