package dev.thaw.codec.select;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.select.JsonSpan.Member;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Prunes both the schema and the payload of Kafka Connect's envelope. The pruned schema decides
 * what stays of the payload, so the two agree.
 */
public final class EnvelopePruner implements ValuePruner {
  private static final long MAX_CACHED_BYTES = 4 << 20;
  private static final int MIN_WEIGHT = 4096;

  /** A doc, a default or a parameter may tell of fields that are gone. */
  private static final Set<String> KEPT = Set.of("type", "field", "name", "version", "keys");

  /** A pruned schema, and what it describes of a payload. */
  private record Subset(ByteBuffer schema, FieldTree ofPayload) {}

  private final FieldTree selected;
  private final Cache<ByteBuffer, Subset> bySchema =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_BYTES)
          .weigher((ByteBuffer schema, Subset subset) -> MIN_WEIGHT + 2 * schema.remaining())
          .build();

  public EnvelopePruner(FieldTree selected) {
    this.selected = selected;
  }

  @Override
  public void prune(ByteBuffer body, ByteBuilder out) {
    Map<String, Member> envelope = JsonSpan.ofDocument(body).members();
    Subset subset = subsetOf(part(envelope, "schema"));
    out.put('{');
    envelope.forEach(
        (name, member) -> {
          JsonPruner.startMember(member, out);
          if (name.equals("schema")) {
            out.put(subset.schema().array());
          } else {
            JsonPruner.writeValue(member.value(), subset.ofPayload(), out);
          }
        });
    out.put('}');
  }

  private Subset subsetOf(JsonSpan schema) {
    Subset subset = bySchema.getIfPresent(schema.buffer());
    if (subset == null) {
      ByteBuilder out = new ByteBuilder();
      FieldTree ofPayload = writeSchema(schema, selected, out);
      if (ofPayload == null) {
        throw ValuePruner.noFields();
      }
      subset = new Subset(ByteBuffer.wrap(Arrays.copyOf(out.bytes, out.size)), ofPayload);
      ByteBuffer key = ByteBuffer.allocate(schema.buffer().remaining()).put(schema.buffer()).flip();
      bySchema.put(key, subset);
    }
    return subset;
  }

  /** Returns what the written schema describes. After null, what was written must be discarded. */
  private static @Nullable FieldTree writeSchema(
      JsonSpan schema, FieldTree selected, ByteBuilder out) {
    if (selected.isWhole()) {
      schema.copyTo(out);
      return selected;
    }
    Map<String, Member> members = schema.members();
    String type = part(members, "type").text();
    FieldTree described = null;
    out.put('{');
    for (Member member : members.values()) {
      String name = member.name().text();
      if (name.equals("fields") && type.equals("struct")) {
        JsonPruner.startMember(member, out);
        described = writeFields(member.value(), selected, out);
      } else if (name.equals("items") && type.equals("array")) {
        JsonPruner.startMember(member, out);
        described = writeSchema(member.value(), selected, out);
      } else if (name.equals("values") && type.equals("map") && hasStringKeys(members)) {
        JsonPruner.startMember(member, out);
        described = writeMapValues(member.value(), selected, out);
      } else if (KEPT.contains(name) || (name.equals("optional") && !hasDefault(members))) {
        JsonPruner.startMember(member, out);
        member.value().copyTo(out);
      }
    }
    if (hasDefault(members)) {
      // A null that stood for the default must stay valid.
      out.putAscii(",\"optional\":true");
    }
    out.put('}');
    return described;
  }

  private static FieldTree writeFields(JsonSpan fields, FieldTree selected, ByteBuilder out) {
    Map<String, FieldTree> described = new HashMap<>();
    out.put('[');
    for (JsonSpan field : fields.elements()) {
      String name = part(field.members(), "field").text();
      FieldTree inner = selected.field(name);
      if (inner != null) {
        int start = out.size;
        JsonPruner.separate(out);
        FieldTree ofField = writeSchema(field, inner, out);
        if (ofField == null) {
          out.size = start;
        } else {
          described.put(name, ofField);
        }
      }
    }
    out.put(']');
    return FieldTree.exactly(described);
  }

  private static @Nullable FieldTree writeMapValues(
      JsonSpan values, FieldTree selected, ByteBuilder out) {
    FieldTree ofValue = writeSchema(values, selected.ofEachEntry(), out);
    if (ofValue == null) {
      return null;
    }
    Map<String, FieldTree> described = new HashMap<>();
    selected.entries().keySet().forEach(key -> described.put(key, ofValue));
    return FieldTree.exactly(described);
  }

  /** Any other map is an array of pairs, which no path enters. */
  private static boolean hasStringKeys(Map<String, Member> map) {
    return part(part(map, "keys").members(), "type").text().equals("string");
  }

  private static boolean hasDefault(Map<String, Member> schema) {
    return schema.containsKey("default");
  }

  private static JsonSpan part(Map<String, Member> object, String name) {
    return Objects.requireNonNull(object.get(name)).value();
  }
}
