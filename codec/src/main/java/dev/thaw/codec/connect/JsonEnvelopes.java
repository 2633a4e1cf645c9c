package dev.thaw.codec.connect;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.format.Decoded;
import dev.thaw.codec.format.Unrolling;
import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Text;
import org.jspecify.annotations.Nullable;

/**
 * Opens the envelope in which Connect's JsonConverter sends a schema with each value: an object of
 * {@code schema} and {@code payload}, and nothing else. For one thread.
 */
public final class JsonEnvelopes {
  private static final long MAX_CACHED_BYTES = 8 << 20;

  /** Even the smallest schema takes room. */
  private static final int MIN_WEIGHT = 4096;

  private record Compiled(EnvelopeSchema schema, Shape shape, int weight) {}

  private final Cache<Struct, Compiled> bySchema =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_BYTES)
          .weigher((Struct schema, Compiled compiled) -> compiled.weight())
          .build();

  /** The typed payload beside the JSON as it is. Null if the JSON is no envelope. */
  public @Nullable Decoded open(@Nullable Object json) {
    if (!(json instanceof Struct envelope
        && envelope.size() == 2
        && envelope.get("schema") instanceof Struct schema
        && envelope.names().contains("payload"))) {
      return null;
    }
    Compiled compiled = bySchema.get(schema, JsonEnvelopes::compile);
    return compiled == null
        ? null
        : new Decoded(
            compiled.shape(),
            new LogicalValue(
                compiled.schema().read(envelope.get("payload"), new Budget()), envelope));
  }

  private static @Nullable Compiled compile(Struct json) {
    EnvelopeSchema schema = EnvelopeSchema.of(json);
    return schema == null
        ? null
        : new Compiled(
            schema,
            new Shape.LogicalOf(schema.shape().apply(new Unrolling()), Shape.NOTHING),
            MIN_WEIGHT + Text.of(json).length());
  }
}
