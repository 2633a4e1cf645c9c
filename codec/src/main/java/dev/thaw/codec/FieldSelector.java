package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.decode.protobuf.ProtobufReader;
import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.framing.SchemaHeaders;
import dev.thaw.codec.framing.SchemaPrefixes;
import dev.thaw.codec.select.AvroPruner;
import dev.thaw.codec.select.EnvelopePruner;
import dev.thaw.codec.select.FieldTree;
import dev.thaw.codec.select.JsonPruner;
import dev.thaw.codec.select.ProtoPruner;
import dev.thaw.codec.select.ValuePruner;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.LogicalValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Makes a filtered topic's record from its source's, with only what a {@link FieldSelection} lists.
 * {@link PayloadDecoder} checks the value and finds its schema, a {@link ValuePruner} copies the
 * selected bytes, and the result is framed as the source was, so the same deserializer reads it.
 * The same record gives the same bytes in every process. For one thread.
 */
public final class FieldSelector {
  private static final long MAX_CACHED_CHARS = 8 << 20;
  private static final int MIN_WEIGHT = 4096;

  /** A writer's schema, with its message if it is Protobuf. */
  private record PlanKey(String fingerprint, String message) {}

  /** The {@code newId} is present if the pruner's new schema is in the registry. */
  private record Plan(ValuePruner pruner, OptionalInt newId, int weight) {}

  /**
   * A value of the filtered topic.
   *
   * @param headers those that its deserializer needs, of the source or new
   * @param hasNewSchema whether the source's id would make a deserializer misread it
   */
  private record NewValue(@Nullable ByteBuffer bytes, List<Header> headers, boolean hasNewSchema) {}

  private final String topic;
  private final FieldSelection selection;
  private final PayloadSettings settings;
  private final FieldTree fields;
  private final PayloadDecoder decoder;
  private final SubsetSubjects subjects;
  private final ValuePruner plainJson;
  private final ValuePruner envelopes;
  private final SchemaHeaders keyHeaders = new SchemaHeaders(Root.KEY.toString());
  private final SchemaHeaders valueHeaders = new SchemaHeaders(Root.VALUE.toString());
  private final Cache<PlanKey, Plan> plans =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_CHARS)
          .weigher((PlanKey key, Plan plan) -> plan.weight())
          .build();

  /** The {@code settings} are those of the source topic. */
  public FieldSelector(
      String filteredTopic,
      FieldSelection selection,
      ColumnSettings settings,
      SchemaRegistry registry) {
    this(filteredTopic, selection, settings, registry, KeptSchemas.NONE);
  }

  /** {@code kept} are the archive's schemas, which outlast those of the registry. */
  public FieldSelector(
      String filteredTopic,
      FieldSelection selection,
      ColumnSettings settings,
      SchemaRegistry registry,
      KeptSchemas kept) {
    topic = filteredTopic;
    this.selection = selection;
    this.settings = settings.value();
    fields = FieldTree.of(selection.valuePaths());
    decoder =
        new PayloadDecoder(Root.VALUE, settings.value(), new WriterSchemas(registry, () -> kept));
    subjects = new SubsetSubjects(filteredTopic, registry);
    plainJson = new JsonPruner(fields, null);
    envelopes = new EnvelopePruner(fields);
  }

  /**
   * Returns empty if the value cannot be decoded, or has no fields. Leaves the source's buffers as
   * they are, and shares those that it keeps whole.
   *
   * @throws RegistryUnavailableException if the registry cannot be reached
   * @throws IllegalStateException if the selected fields can get no schema
   */
  public Optional<EncodedRecord> apply(EncodedRecord source) {
    NewValue value;
    try {
      value = valueOf(source);
    } catch (BadRecordException e) {
      return Optional.empty();
    }
    ByteBuffer key = selection.keepsKey() ? source.key() : null;
    return Optional.of(
        new EncodedRecord(
            topic,
            key,
            value.bytes(),
            headers(source.headers(), key != null, value),
            source.archivedAt()));
  }

  private NewValue valueOf(EncodedRecord source) {
    ByteBuffer bytes = source.value();
    if (bytes == null) {
      return new NewValue(null, List.of(), false);
    }
    List<Header> headers = valueHeaders.in(source.headers());
    if (selection.keepsValue()) {
      return new NewValue(bytes, headers, false);
    } else if (!FieldSelection.hasFields(settings.format())) {
      // A null would be a tombstone.
      return new NewValue(ByteBuffer.allocate(0), List.of(), false);
    }
    ByteBuffer onHeap =
        bytes.hasArray()
            ? bytes.slice()
            : ByteBuffer.allocate(bytes.remaining()).put(bytes.duplicate()).flip();
    DecodedPayload decoded =
        decoder.decode(
            new EncodedRecord(source.topic(), null, onHeap, headers, source.archivedAt()));
    if (decoded.origin() != null) {
      return withSchema(onHeap, headers, decoded.origin());
    }
    ValuePruner pruner = decoded.value() instanceof LogicalValue ? envelopes : plainJson;
    return new NewValue(pruned(new byte[0], pruner, onHeap), List.of(), false);
  }

  private NewValue withSchema(
      ByteBuffer bytes, List<Header> sourceHeaders, DecodedPayload.Origin origin) {
    FramedBody frame = origin.frame();
    Plan plan = planFor(origin);
    boolean isInHeaders = SchemaPrefixes.isInHeaders(frame);
    List<Header> headers = new ArrayList<>(isInHeaders ? sourceHeaders : List.of());
    byte[] prefix;
    if (plan.newId().isPresent()) {
      subjects.requireIdFor(frame);
      int id = plan.newId().getAsInt();
      prefix = SchemaPrefixes.withId(frame, id);
      if (isInHeaders) {
        headers.removeIf(header -> valueHeaders.isId(header.key()));
        headers.add(valueHeaders.withId(frame.style(), id));
      }
    } else {
      prefix = SchemaPrefixes.same(bytes, frame, origin.content());
    }
    return new NewValue(
        pruned(prefix, plan.pruner(), origin.content()),
        headers,
        plan.pruner().newSchema().isPresent());
  }

  private Plan planFor(DecodedPayload.Origin origin) {
    WriterSchema writer = origin.writer().schema();
    String message =
        origin.reader() instanceof ProtobufReader reader ? reader.messageName(origin.frame()) : "";
    return plans.get(
        new PlanKey(writer.fingerprint(), message),
        unused -> plan(writer, message, origin.frame()));
  }

  private Plan plan(WriterSchema writer, String message, FramedBody frame) {
    ValuePruner pruner =
        switch (writer.format()) {
          case AVRO -> AvroPruner.of(writer, fields);
          case PROTOBUF -> new ProtoPruner(writer, message, fields);
          default -> new JsonPruner(fields, writer);
        };
    OptionalInt newId = OptionalInt.empty();
    if (settings.usesRegistry() && pruner.newSchema().isPresent()) {
      subjects.requireIdFor(frame);
      newId = OptionalInt.of(subjects.idOf(pruner.newSchema().get()));
    }
    return new Plan(pruner, newId, MIN_WEIGHT + writer.size());
  }

  private static ByteBuffer pruned(byte[] prefix, ValuePruner pruner, ByteBuffer body) {
    ByteBuilder out = new ByteBuilder();
    out.put(prefix);
    pruner.prune(body, out);
    return ByteBuffer.wrap(Arrays.copyOf(out.bytes, out.size));
  }

  /** Keeps the source's order, and puts a new id last. */
  private List<Header> headers(List<Header> source, boolean hasKey, NewValue value) {
    List<Header> needed = new ArrayList<>(value.headers());
    needed.addAll(hasKey ? keyHeaders.in(source) : List.of());
    List<Header> kept = new ArrayList<>();
    for (Header header : source) {
      String name = SchemaHeaders.nameOf(header);
      boolean isListed = selection.keepsAllHeaders() || selection.headers().contains(name);
      if (removeSame(needed, header)
          || (isListed && !(value.hasNewSchema() && valueHeaders.isId(name)))) {
        kept.add(header);
      }
    }
    kept.addAll(needed);
    return kept;
  }

  /** Comparing headers would read them, and would mistake a repeat for the one that counts. */
  @SuppressWarnings("ReferenceEquality")
  private static boolean removeSame(List<Header> headers, Header header) {
    return headers.removeIf(other -> other == header);
  }
}
