package dev.thaw.codec.decode.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.codec.format.WriterSchema;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Resolves {@code $ref} among a JSON Schema and the documents that it refers to. */
public final class SchemaDocuments {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** A part of a schema, with the whole document that its references start from. */
  public record Part(JsonNode node, JsonNode document) {
    public Part at(JsonNode inner) {
      return new Part(inner, document);
    }

    /** Returns the types that the part names, or else the types that its keywords imply. */
    public List<String> types() {
      JsonNode type = node.path("type");
      if (type.isTextual()) {
        return List.of(type.asText());
      } else if (type.isArray()) {
        return type.valueStream().map(JsonNode::asText).toList();
      } else if (node.has("properties")) {
        return List.of("object");
      } else if (node.has("items")) {
        return List.of("array");
      }
      Stream<JsonNode> constants =
          node.has("const") ? Stream.of(node.path("const")) : node.path("enum").valueStream();
      return constants
          .map(
              value ->
                  value.isIntegralNumber()
                      ? "integer"
                      : value.getNodeType().name().toLowerCase(Locale.ROOT))
          .distinct()
          .toList();
    }
  }

  private final Map<String, JsonNode> byName = new LinkedHashMap<>();
  private final JsonNode main;

  public SchemaDocuments(WriterSchema schema) {
    main = parse(schema.text());
    schema.references().forEach((name, text) -> byName.put(name, parse(text)));
    for (JsonNode document : Stream.concat(Stream.of(main), byName.values().stream()).toList()) {
      if (document.path("$id").isTextual()) {
        byName.putIfAbsent(document.path("$id").asText(), document);
      }
    }
  }

  public Part root() {
    return new Part(main, main);
  }

  public Optional<Part> resolve(String reference, Part from) {
    String[] halves = reference.split("#", 2);
    Optional<JsonNode> document =
        halves[0].isEmpty() ? Optional.of(from.document()) : document(halves[0]);
    String fragment =
        halves.length == 1 ? "" : URLDecoder.decode(halves[1].replace("+", "%2B"), UTF_8);
    return document.flatMap(found -> find(found, fragment).map(node -> new Part(node, found)));
  }

  /** The registry's name may be absolute while {@code $ref} is relative, or the reverse. */
  private Optional<JsonNode> document(String name) {
    String relative = name.replaceFirst("^(\\.{0,2}/)+", "");
    return Optional.ofNullable(byName.get(name))
        .or(
            () ->
                byName.entrySet().stream()
                    .filter(
                        entry ->
                            ("/" + entry.getKey()).endsWith("/" + relative)
                                || name.endsWith("/" + entry.getKey()))
                    .map(Map.Entry::getValue)
                    .findFirst());
  }

  private static Optional<JsonNode> find(JsonNode document, String fragment) {
    if (fragment.isEmpty() || fragment.startsWith("/")) {
      return Optional.of(document.at(fragment)).filter(node -> !node.isMissingNode());
    }
    return document.findParents("$anchor").stream()
        .filter(node -> node.path("$anchor").asText().equals(fragment))
        .findFirst();
  }

  private static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(e.getOriginalMessage(), e);
    }
  }
}
