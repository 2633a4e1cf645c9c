package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.ConfluentClient;
import dev.thaw.codec.registry.FoundSchema;
import dev.thaw.codec.registry.QualifiedSubject;
import dev.thaw.codec.registry.RegisteredSchema;
import dev.thaw.codec.registry.RegistryApi;
import dev.thaw.codec.registry.SchemaQuery;
import dev.thaw.codec.registry.SchemaRefusedException;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The one way to the schema registry, whether that is Confluent's, Apicurio's or AWS Glue. It
 * caches the schemas that it finds and the ids that are missing. Thread-safe, and shared by all
 * topics. Requests block the calling thread.
 *
 * <p>No answer, or an unclear one, is a {@link RegistryUnavailableException} and never makes a
 * record bad. After such a failure, requests fail at once for two seconds.
 */
public final class SchemaRegistry {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(2);
  private static final long MAX_CACHED_CHARS = 16 << 20;

  /** This many unknown ids at once come from bytes that merely start with a zero. */
  private static final int FLOOD = 100;

  /** Registries count their ids up, from 1 or from about 100,000. */
  private static final long PLAUSIBLE_ID_GAP = 1 << 20;

  private record Failure(String message, long time) {}

  private interface Request<T> {
    T send() throws IOException;
  }

  private final Optional<RegistryClients> clients;
  private final @Nullable RegistryApi api;
  private final String description;
  private final Ticker ticker;
  private final Cache<SchemaQuery, FoundSchema> found;
  private final Cache<SchemaQuery, BadRecordException> missing;
  private final AtomicLong highestFound = new AtomicLong();
  private volatile @Nullable Failure failure;

  public SchemaRegistry(Optional<RegistrySettings> settings) {
    this(settings, TIMEOUT, Ticker.systemTicker());
  }

  SchemaRegistry(Optional<RegistrySettings> settings, Duration timeout, Ticker ticker) {
    clients = settings.map(it -> RegistryClients.of(it, timeout, ticker));
    api = settings.map(RegistrySettings::api).orElse(null);
    description =
        settings.map(it -> "the schema registry at " + it.url()).orElse("the schema registry");
    this.ticker = ticker;
    // Ids never change their meaning, unless the registry is replaced.
    found =
        cache(Duration.ofMinutes(1), ticker)
            .maximumWeight(MAX_CACHED_CHARS)
            .weigher((SchemaQuery query, FoundSchema answer) -> 1024 + answer.schema().size())
            .build();
    missing = cache(Duration.ofSeconds(10), ticker).maximumSize(10_000).build();
  }

  /**
   * Returns the schema that has this Confluent id in the subject's context.
   *
   * @throws BadRecordException if the registry has no such schema
   * @throws RegistryUnavailableException if the registry cannot be reached
   */
  public WriterSchema find(int id, String subject) {
    return find(new SchemaQuery(SchemaId.Kind.NUMBER.of(id), qualify(subject), PayloadFormat.AVRO))
        .schema();
  }

  /** Finds an id of any kind. A subject's latest schema is never cached. */
  FoundSchema find(SchemaQuery query) {
    FoundSchema schema = found.getIfPresent(query);
    if (schema != null) {
      return schema;
    }
    BadRecordException known = missing.getIfPresent(query);
    if (known != null) {
      throw known;
    }
    SchemaId id = query.id();
    if (!isPlausible(id) && isFlooded()) {
      throw new BadRecordException(
          "schema %s is one of a flood of unknown ids, and was not looked up".formatted(id));
    }
    try {
      schema = ask("get schema %s from".formatted(id), () -> clients().schemas().fetch(query));
    } catch (BadRecordException e) {
      missing.put(query, e);
      throw e;
    }
    if (id.kind() != SchemaId.Kind.LATEST) {
      found.put(query, schema);
    }
    highestFound.accumulateAndGet(numberOf(id), Math::max);
    return schema;
  }

  /**
   * Whether Thaw can write records with Confluent's ids. Glue has no such ids, and consumers that
   * expect Apicurio's global ids would take one for another schema's.
   */
  public boolean hasConfluentIds() {
    return clients.flatMap(RegistryClients::subjects).isPresent()
        && !apicurioIds().equals(Optional.of(ApicurioIds.GLOBAL));
  }

  /** Throws {@link RegistryUnavailableException} unless the server answers as a registry. */
  public void probe() {
    ask(
        "ask",
        () -> {
          clients().schemas().probe();
          return true;
        });
  }

  /** Bypasses the cache. Returns empty for an unknown subject, and throws like {@link #find}. */
  public Optional<RegisteredSchema> latest(String subject) {
    return ask("get subject %s from".formatted(subject), () -> subjects().latest(qualify(subject)));
  }

  /** Empty unless the schema is a version of the subject. */
  public OptionalInt idOf(String subject, WriterSchema schema) {
    return ask(
        "search subject %s in".formatted(subject), () -> subjects().idOf(qualify(subject), schema));
  }

  /**
   * Makes the schema a version of the subject, and returns its id.
   *
   * @throws SchemaRefusedException if the registry rejects the schema
   */
  public int register(String subject, WriterSchema schema) {
    return ask(
        "add to subject %s in".formatted(subject),
        () -> subjects().register(qualify(subject), schema));
  }

  /** Puts a subject that names no context into the configured one. */
  QualifiedSubject qualify(String subject) {
    return QualifiedSubject.parse(
        subject,
        api instanceof RegistryApi.Confluent confluent ? confluent.context() : Optional.empty());
  }

  /** Present if the registry is Apicurio, through its own API. */
  Optional<ApicurioIds> apicurioIds() {
    return api instanceof RegistryApi.Apicurio apicurio
        ? Optional.of(apicurio.ids())
        : Optional.empty();
  }

  Ticker ticker() {
    return ticker;
  }

  /** Returns false for a number far above every id that has been found in the registry. */
  boolean isPlausible(SchemaId id) {
    return numberOf(id) - highestFound.get() <= PLAUSIBLE_ID_GAP;
  }

  private static long numberOf(SchemaId id) {
    return id.kind().isNumber() ? Long.parseLong(id.value()) : 0;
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
      return request.send();
    } catch (IOException e) {
      String message = "cannot %s %s: %s".formatted(purpose, description, e.getMessage());
      failure = new Failure(message, ticker.read());
      throw new RegistryUnavailableException(message);
    }
  }

  private static Caffeine<Object, Object> cache(Duration lifetime, Ticker ticker) {
    return Caffeine.newBuilder().executor(Runnable::run).ticker(ticker).expireAfterWrite(lifetime);
  }

  private RegistryClients clients() throws IOException {
    return clients.orElseThrow(() -> new IOException("schema-registry is not set"));
  }

  private ConfluentClient subjects() throws IOException {
    return clients().subjects().orElseThrow(() -> new IOException("Glue has no subjects"));
  }
}
