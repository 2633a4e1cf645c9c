package dev.thaw.storage.replay;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.replay.live.HotResources;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.kafka.clients.admin.Admin;

/**
 * The entry to filtered reads. It keeps one {@link TopicFilter} for each filter in use, and is
 * thread-safe.
 */
public final class FilterService implements AutoCloseable {
  private static final int THREADS = 2;
  private static final int MAX_QUEUED = 4096;

  final ReplayService replay;
  final Admin admin;
  final Map<String, Object> clientProperties;
  final SchemaRegistry registry;
  final HotResources hot;

  /** These threads read samples, and so wait for Kafka and for storage. */
  final ExecutorService checkers =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          0,
          SECONDS,
          new LinkedBlockingQueue<>(MAX_QUEUED),
          new DaemonThreads("thaw-filter"));

  /**
   * Weak keys are compared by identity, so a reloaded config never gets an earlier one's matches.
   */
  private final Cache<FilterSettings, TopicFilter> filters =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .weakKeys()
          .expireAfterAccess(Duration.ofMinutes(1))
          .build();

  /** It does not close {@code replay} or {@code admin}. */
  public FilterService(
      ReplayService replay,
      Admin admin,
      Map<String, Object> clientProperties,
      Optional<RegistrySettings> registry) {
    this.replay = replay;
    this.admin = admin;
    this.clientProperties = clientProperties;
    this.registry = new SchemaRegistry(registry);
    this.hot =
        new HotResources(clientProperties, replay.resources().budget, replay.resources().workers);
  }

  public TopicFilter of(FilterSettings settings) {
    return filters.get(settings, same -> new TopicFilter(settings, this));
  }

  @Override
  public void close() {
    hot.close();
    checkers.shutdownNow();
  }
}
