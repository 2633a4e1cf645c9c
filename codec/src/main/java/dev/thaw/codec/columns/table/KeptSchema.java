package dev.thaw.codec.columns.table;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.WriterSchema;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.util.JsonUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A writer schema that is kept in a table property, so that old rows need no registry.
 *
 * @param id as a {@code SchemaId} prints, and then {@code @} and its context unless that is the
 *     default
 * @param sides {@code key}, {@code value} or both. Their subjects may be in different contexts, so
 *     what an id means for one says nothing of the other.
 * @param since when the first record that needed it was archived
 */
public record KeptSchema(String id, WriterSchema schema, Instant since, Set<String> sides) {
  static final String PREFIX = "thaw.writer-schema.";

  private static final Logger LOG = LoggerFactory.getLogger(KeptSchema.class);

  public static String idOf(String name, String context) {
    return context.isEmpty() ? name : name + "@" + context;
  }

  /** The id without its context, which is all that a record says. */
  String name() {
    return id.replaceFirst("@.*", "");
  }

  KeptSchema alsoFor(Set<String> others) {
    Set<String> all = new HashSet<>(sides);
    all.addAll(others);
    return new KeptSchema(id, schema, since, all);
  }

  /** Each schema has its own property, since in a REST catalog a property's last writer wins. */
  String property() {
    return PREFIX + id + "." + schema.fingerprint();
  }

  String toJson() {
    ObjectNode json = JsonUtil.mapper().createObjectNode();
    json.put("since", since.toString())
        .put("format", schema.format().toString())
        .put("schema", schema.text());
    schema.message().ifPresent(name -> json.put("message", name));
    if (sides.size() == 1) {
      json.put("only", sides.iterator().next());
    }
    ArrayNode references = json.putArray("references");
    schema
        .references()
        .forEach((name, text) -> references.addObject().put("name", name).put("schema", text));
    return json.toString();
  }

  static Optional<KeptSchema> parse(String property, String value) {
    try {
      JsonNode json = JsonUtil.mapper().readTree(value);
      Map<String, String> references = new LinkedHashMap<>();
      for (JsonNode reference : json.path("references")) {
        references.put(
            JsonUtil.getString("name", reference), JsonUtil.getString("schema", reference));
      }
      PayloadFormat format =
          PayloadFormat.valueOf(
              JsonUtil.getString("format", json).toUpperCase(Locale.ROOT).replace('-', '_'));
      return Optional.of(
          new KeptSchema(
              property.substring(PREFIX.length()).replaceFirst("\\.[^.]*$", ""),
              new WriterSchema(
                  format,
                  JsonUtil.getString("schema", json),
                  references,
                  Optional.ofNullable(JsonUtil.getStringOrNull("message", json))),
              Instant.parse(JsonUtil.getString("since", json)),
              json.has("only")
                  ? Set.of(JsonUtil.getString("only", json))
                  : Set.of("key", "value")));
    } catch (JsonProcessingException | IllegalArgumentException | DateTimeException e) {
      LOG.warn("The table property {} is damaged, and is ignored", property);
      return Optional.empty();
    }
  }
}
