package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;

/**
 * A registry's reply. Asking for a part that the reply lacks throws, with the likely cause.
 *
 * @param content absent if it was too large
 * @param body the content, if that is JSON
 */
record RegistryAnswer(int status, Optional<String> content, JsonNode body) {
  static final int MAX_BYTES = 4 << 20;

  private static final ObjectMapper JSON = new ObjectMapper();

  /** The codes for a missing subject, version or schema. A wrong URL gets a plain 404. */
  private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

  /** The equivalent errors of Apicurio's own API. */
  private static final Set<String> NOT_FOUND_NAMES =
      Set.of(
          "ArtifactNotFoundException",
          "ContentNotFoundException",
          "GroupNotFoundException",
          "VersionNotFoundException");

  static RegistryAnswer of(int status, Optional<byte[]> bytes) {
    return new RegistryAnswer(
        status,
        bytes.map(content -> new String(content, UTF_8)),
        bytes.map(RegistryAnswer::parse).orElse(MissingNode.getInstance()));
  }

  boolean isNotFound() {
    return status == 404
        && (NOT_FOUND.contains(body.path("error_code").asInt())
            || NOT_FOUND_NAMES.contains(body.path("name").asText()));
  }

  /** Whether the server, which may not be a registry at all, knows no such request. */
  boolean isUnsupported() {
    return !isNotFound() && (status == 404 || status == 405 || status == 501);
  }

  /** Returns the whole body, after checking that it holds a schema. */
  JsonNode schema() throws IOException {
    require(body.path("schema").isTextual());
    return body;
  }

  int id() throws IOException {
    require(body.path("id").isInt());
    return body.path("id").intValue();
  }

  JsonNode list() throws IOException {
    require(body.isArray());
    return body;
  }

  /** Returns a schema that is the whole answer. An HTML page is rejected. */
  String text() throws IOException {
    require(content.filter(text -> !text.isBlank() && !text.strip().startsWith("<")).isPresent());
    return content.orElseThrow();
  }

  private void require(boolean isAsExpected) throws IOException {
    if (status != 200 || !isAsExpected) {
      throw new IOException(
          switch (status) {
            case 200 ->
                "its answer is not a schema of at most %d MiB. Check schema-registry.url"
                    .formatted(MAX_BYTES >> 20);
            case 401, 403 ->
                "it answered %d. Check schema-registry.username and password, or token or oauth"
                    .formatted(status);
            default ->
                "it answered "
                    + status
                    + (status < 500 && status != 429 ? ". Check schema-registry.url" : "");
          });
    }
  }

  private static JsonNode parse(byte[] content) {
    try {
      return JSON.readTree(content);
    } catch (IOException e) {
      return MissingNode.getInstance();
    }
  }
}
