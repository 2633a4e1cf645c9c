package dev.thaw.storage.safety.claims;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/** A {@link SourceClaim} as a Kafka record. docs/format.md describes it. */
final class SourceClaimFormat {
  private static final int VERSION = 1;
  private static final String SUFFIX = "/source";
  private static final ObjectMapper JSON = new ObjectMapper();

  private SourceClaimFormat() {}

  static Map.Entry<String, String> record(SourceClaim claim) {
    return Map.entry(
        claim.topic() + SUFFIX,
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("topic_id", claim.standInId().toString())
            .put("source", claim.source())
            .put("source_id", claim.sourceId().toString())
            .toString());
  }

  /** Returns the filtered topic's name, if the key is that of such a claim. */
  static Optional<String> topicOf(String key) {
    return key.endsWith(SUFFIX) && key.indexOf('/') == key.length() - SUFFIX.length()
        ? Optional.of(key.substring(0, key.indexOf('/')))
        : Optional.empty();
  }

  /** An unreadable value, such as a newer Thaw's, fits no source. */
  static SourceClaim read(String topic, String value) {
    try {
      JsonNode node = JSON.readTree(value);
      if (node.required("version").asInt() != VERSION) {
        throw new IllegalArgumentException("the claim has another version");
      }
      return new SourceClaim(
          topic,
          Uuid.fromString(node.required("topic_id").asText()),
          node.required("source").asText(),
          Uuid.fromString(node.required("source_id").asText()));
    } catch (JsonProcessingException | IllegalArgumentException unreadable) {
      return new SourceClaim(
          topic, Uuid.ZERO_UUID, "a source whose claim this Thaw cannot read", Uuid.ZERO_UUID);
    }
  }
}
