package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.table.KeptSchemas;
import dev.thaw.codec.value.BadRecordException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.Supplier;

/** Decides which schema an id stands for: the registry's, or one that is kept with the table. */
final class WriterSchemas {
  private static final long MAX_CACHED_CHARS = 8 << 20;

  private final SchemaRegistry registry;
  private final Supplier<KeptSchemas> kept;

  /** Rows archived before this are being retyped, and the registry may have been replaced since. */
  private final Instant started = Instant.now().truncatedTo(ChronoUnit.MILLIS);

  /** Spares a registry that is down from being waited for again and again. */
  private final Cache<Integer, WriterSchema> current;

  WriterSchemas(SchemaRegistry registry, Supplier<KeptSchemas> kept) {
    this.registry = registry;
    this.kept = kept;
    current =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(registry.ticker())
            .expireAfterWrite(Duration.ofMinutes(1))
            .maximumWeight(MAX_CACHED_CHARS)
            .weigher((Integer id, WriterSchema schema) -> 1024 + schema.size())
            .build();
  }

  /** The schema that was in use when an old row was archived. Empty for a new record. */
  Optional<WriterSchema> ofOldRow(String id, Instant archivedAt) {
    return archivedAt.isBefore(started) ? kept.get().at(id, archivedAt) : Optional.empty();
  }

  WriterSchema current(int id) {
    WriterSchema schema = current.getIfPresent(id);
    if (schema == null) {
      try {
        schema = registry.find(id);
      } catch (BadRecordException | RegistryUnavailableException e) {
        schema = kept.get().at(String.valueOf(id), Instant.MAX).orElseThrow(() -> e);
      }
      current.put(id, schema);
    }
    return schema;
  }
}
