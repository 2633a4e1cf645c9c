package dev.thaw.storage.safety.claims;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.storage.record.Range;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.Uuid;

/** A claim as a Kafka record. docs/format.md describes it. */
final class ClaimFormat {
  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern KEY =
      Pattern.compile(
          "([\\w.-]{1,249})/(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})/([\\w-]{1,64})");

  private ClaimFormat() {}

  static Map.Entry<String, String> record(HistoryClaim claim) {
    return Map.entry(key(claim), value(claim));
  }

  static String key(HistoryClaim claim) {
    return String.join("/", claim.topic(), claim.table().toString(), claim.deployment().id());
  }

  static String value(HistoryClaim claim) {
    ObjectNode node =
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("topic_id", claim.topicId().toString())
            .put("table", claim.tableName())
            .put("catalog", claim.deployment().catalog())
            .put("trimmed", claim.hasTrimmed())
            .put("forgotten", claim.forgotten());
    ObjectNode offsets = node.putObject("offsets");
    new TreeMap<>(claim.offsets())
        .forEach(
            (partition, range) ->
                offsets.putArray(partition.toString()).add(range.from()).add(range.to()));
    ArrayNode earlier = node.putArray("earlier");
    new TreeSet<>(claim.earlier()).forEach(table -> earlier.add(table.toString()));
    return node.toString();
  }

  /**
   * Returns nothing if the key is not a claim's. An unreadable value, such as a newer Thaw's, is
   * taken to claim all that Kafka has lost of any topic with that name.
   */
  static Optional<HistoryClaim> read(String key, String value) {
    Matcher parts = KEY.matcher(key);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String topic = parts.group(1);
    UUID table = UUID.fromString(parts.group(2));
    try {
      JsonNode node = JSON.readTree(value);
      if (node.required("version").asInt() != VERSION) {
        throw new IllegalArgumentException("the claim has another version");
      }
      Map<Integer, Range> offsets = new HashMap<>();
      for (Map.Entry<String, JsonNode> entry : node.required("offsets").properties()) {
        JsonNode pair = entry.getValue();
        Range range = new Range(pair.required(0).asLong(), pair.required(1).asLong());
        offsets.put(Integer.valueOf(entry.getKey()), range);
      }
      Set<UUID> earlier = new HashSet<>();
      node.required("earlier").forEach(item -> earlier.add(UUID.fromString(item.asText())));
      return Optional.of(
          new HistoryClaim(
              topic,
              Uuid.fromString(node.required("topic_id").asText()),
              table,
              node.required("table").asText(),
              new DeploymentIdentity(parts.group(3), node.required("catalog").asText()),
              offsets,
              earlier,
              node.required("trimmed").asBoolean(),
              node.required("forgotten").asBoolean()));
    } catch (JsonProcessingException | IllegalArgumentException unreadable) {
      DeploymentIdentity deployment =
          new DeploymentIdentity(parts.group(3), "a claim that this Thaw cannot read");
      return Optional.of(
          new HistoryClaim(
              topic,
              Uuid.ZERO_UUID,
              table,
              "unknown",
              deployment,
              Map.of(),
              Set.of(),
              true,
              false));
    }
  }
}
