package dev.thaw.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.registry.RefusedException;
import dev.thaw.codec.registry.Registered;
import dev.thaw.codec.registry.RegistryClient;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Looks up writer schemas, and remembers the answers for a while. Thread-safe, and shared by all
 * topics.
 */
public final class SchemaRegistry {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(2);
  private static final long MAX_CACHED_CHARS = 16 << 20;

  /** So many unknown ids at once are not schemas, but bytes that happen to start with a zero. */
  private static final int FLOOD = 100;

  /** Registries count their ids up, from 1 or from about 100,000. */
  private static final long PLAUSIBLE_ID_GAP = 1 << 20;

  private record Failure(String message, long time) {}

  private interface Request<T> {
    T send(RegistryClient client) throws IOException;
  }

  private final Optional<RegistryClient> client;
  private final String description;
  private final Ticker ticker;
  private final Cache<Integer, WriterSchema> found;
  private final Cache<Integer, BadRecordException> missing;
  private final AtomicInteger highestFound = new AtomicInteger();
  private volatile @Nullable Failure failure;

  public SchemaRegistry(Optional<RegistrySettings> settings) {
    this(settings, TIMEOUT, Ticker.systemTicker());
  }

  SchemaRegistry(Optional<RegistrySettings> settings, Duration timeout, Ticker ticker) {
    client =
        settings.map(
            it ->
                new RegistryClient(
                    it.url(), it.login().map(SchemaRegistry::basic), it.tls(), timeout));
    description =
        settings.map(it -> "the schema registry at " + it.url()).orElse("the schema registry");
    this.ticker = ticker;
    // Ids never change their meaning, unless the registry is replaced.
    found =
        cache(Duration.ofMinutes(1), ticker)
            .maximumWeight(MAX_CACHED_CHARS)
            .weigher((Integer id, WriterSchema schema) -> 1024 + schema.size())
            .build();
    missing = cache(Duration.ofSeconds(10), ticker).maximumSize(10_000).build();
  }

  /**
   * The schema with this id.
   *
   * @throws BadRecordException if the registry has no such schema
   * @throws RegistryUnavailableException if it cannot be asked
   */
  public WriterSchema find(int id) {
    WriterSchema schema = found.getIfPresent(id);
    if (schema != null) {
      return schema;
    }
    BadRecordException known = missing.getIfPresent(id);
    if (known != null) {
      throw known;
    }
    if (id > highestFound.get() + PLAUSIBLE_ID_GAP && isFlooded()) {
      throw new BadRecordException(
          "schema %d is one of a flood of unknown ids, and was not looked up".formatted(id));
    }
    try {
      schema = ask("get schema %d from".formatted(id), it -> it.fetch(id));
    } catch (BadRecordException e) {
      missing.put(id, e);
      throw e;
    }
    found.put(id, schema);
    highestFound.accumulateAndGet(id, Math::max);
    return schema;
  }

  public boolean isConfigured() {
    return client.isPresent();
  }

  /** Never from the cache. Empty if there is no such subject, and throws as {@link #find} does. */
  public Optional<Registered> latest(String subject) {
    return ask("get subject %s from".formatted(subject), it -> it.latest(subject));
  }

  /** Empty unless the schema is a version of the subject. */
  public OptionalInt idOf(String subject, WriterSchema schema) {
    return ask("search subject %s in".formatted(subject), it -> it.idOf(subject, schema));
  }

  /**
   * Makes the schema a version of the subject, and returns its id.
   *
   * @throws RefusedException if the registry will not have it
   */
  public int register(String subject, WriterSchema schema) {
    return ask("add to subject %s in".formatted(subject), it -> it.register(subject, schema));
  }

  Ticker ticker() {
    return ticker;
  }

  private boolean isFlooded() {
    missing.cleanUp();
    return missing.estimatedSize() >= FLOOD;
  }

  private <T> T ask(String purpose, Request<T> request) {
    Failure last = failure;
    if (last != null && ticker.read() - last.time() < PAUSE_AFTER_FAILURE.toNanos()) {
      throw new RegistryUnavailableException(last.message());
    }
    try {
      return request.send(client.orElseThrow(() -> new IOException("schema-registry is not set")));
    } catch (IOException e) {
      String message = "cannot %s %s: %s".formatted(purpose, description, e.getMessage());
      failure = new Failure(message, ticker.read());
      throw new RegistryUnavailableException(message);
    }
  }

  private static Caffeine<Object, Object> cache(Duration lifetime, Ticker ticker) {
    return Caffeine.newBuilder().executor(Runnable::run).ticker(ticker).expireAfterWrite(lifetime);
  }

  private static String basic(RegistrySettings.Login login) {
    return "Basic "
        + Base64.getEncoder()
            .encodeToString((login.username() + ":" + login.password()).getBytes(UTF_8));
  }
}
