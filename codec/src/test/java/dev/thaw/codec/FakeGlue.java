package dev.thaw.codec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import dev.thaw.codec.registry.RegistryApi;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.util.JsonUtil;

/** Answers on loopback as Glue does. A definition that a serializer asks about is registered. */
final class FakeGlue implements AutoCloseable {
  final FakeRegistry server = new FakeRegistry();

  private final Map<String, String> versions = new ConcurrentHashMap<>();

  FakeGlue() throws IOException {
    server.handler = this::answer;
  }

  SchemaRegistry client() {
    return TypedTopic.registry(server.url("http"), new RegistryApi.Glue("eu-west-1"));
  }

  /** Returns the version's id. */
  String register(String type, String definition) {
    String id = UUID.randomUUID().toString();
    ObjectNode version = JsonUtil.mapper().createObjectNode();
    version
        .put("SchemaVersionId", id)
        .put("Status", "AVAILABLE")
        .put("DataFormat", type)
        .put("SchemaDefinition", definition);
    versions.put(id, version.toString());
    return id;
  }

  private void answer(HttpExchange exchange) throws IOException {
    JsonNode request = JsonUtil.mapper().readTree(exchange.getRequestBody());
    String signature = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
    String id =
        request.has("SchemaDefinition")
            // The tests name each schema after its type.
            ? register(
                request.at("/SchemaId/SchemaName").asText(),
                request.path("SchemaDefinition").asText())
            : request.path("SchemaVersionId").asText();
    if (!signature.matches(".*Credential=dummy-id/\\d+/eu-west-1/glue/.*")) {
      FakeRegistry.reply(exchange, 400, "{\"__type\":\"UnrecognizedClientException\"}");
    } else if (versions.containsKey(id)) {
      FakeRegistry.reply(exchange, 200, versions.get(id));
    } else {
      FakeRegistry.reply(exchange, 400, "{\"__type\":\"EntityNotFoundException\"}");
    }
  }

  @Override
  public void close() {
    server.close();
  }
}
