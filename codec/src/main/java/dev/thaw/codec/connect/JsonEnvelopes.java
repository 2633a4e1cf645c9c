package dev.thaw.codec.connect;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.codec.value.ValueText;
import org.jspecify.annotations.Nullable;

/**
 * Opens the envelope in which Connect's JsonConverter sends a schema with each value: an object of
 * {@code schema} and {@code payload}, and nothing else. For one thread.
 */
public final class JsonEnvelopes {
  private static final long MAX_CACHED_BYTES = 8 << 20;

  /** Even the smallest schema takes room. */
  private static final int MIN_WEIGHT = 4096;

  private record Compiled(EnvelopeSchema schema, ValueShape shape, int weight) {}

  private final Cache<StructValue, Compiled> bySchema =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_BYTES)
          .weigher((StructValue schema, Compiled compiled) -> compiled.weight())
          .build();

  /** Returns the typed payload together with the raw JSON, or null if that is no envelope. */
  public @Nullable DecodedValue open(@Nullable Object json) {
    if (!(json instanceof StructValue envelope
        && envelope.size() == 2
        && envelope.get("schema") instanceof StructValue schema
        && envelope.names().contains("payload"))) {
      return null;
    }
    Compiled compiled = bySchema.get(schema, JsonEnvelopes::compile);
    return compiled == null
        ? null
        : new DecodedValue(
            compiled.shape(),
            new LogicalValue(
                compiled.schema().read(envelope.get("payload"), new DecodeBudget()), envelope));
  }

  private static @Nullable Compiled compile(StructValue json) {
    EnvelopeSchema schema = EnvelopeSchema.of(json);
    return schema == null
        ? null
        : new Compiled(
            schema,
            new ValueShape.LogicalOf(schema.shape().apply(new ShapeUnroller()), ValueShape.NOTHING),
            MIN_WEIGHT + ValueText.of(json).length());
  }
}
