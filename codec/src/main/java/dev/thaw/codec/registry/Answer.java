package dev.thaw.codec.registry;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Set;

/** What the registry replied. Asking for what it lacks throws, with the likely cause. */
record Answer(int status, JsonNode body) {
  static final int MAX_BYTES = 4 << 20;

  /** No such subject, version or schema. A wrong URL gets a plain 404 instead. */
  private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

  boolean isNotFound() {
    return status == 404 && NOT_FOUND.contains(body.path("error_code").asInt());
  }

  /** The whole body, once it is known to hold a schema. */
  JsonNode schema() throws IOException {
    if (status != 200 || !body.path("schema").isTextual()) {
      throw unexpected();
    }
    return body;
  }

  int id() throws IOException {
    if (status != 200 || !body.path("id").isInt()) {
      throw unexpected();
    }
    return body.path("id").intValue();
  }

  private IOException unexpected() {
    return new IOException(
        switch (status) {
          case 200 ->
              "its answer is not a schema of at most %d MiB. Check schema-registry.url"
                  .formatted(MAX_BYTES >> 20);
          case 401, 403 ->
              "it answered %d. Check schema-registry.username and password".formatted(status);
          default ->
              "it answered "
                  + status
                  + (status < 500 && status != 429 ? ". Check schema-registry.url" : "");
        });
  }
}
