package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.format.Format;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;

/** Fetches schemas with their references, and registers others. Thread-safe. */
public final class RegistryClient {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MAX_REFERENCES = 200;

  private final URI url;
  private final Optional<String> authorization;
  private final Duration timeout;
  private final HttpClient http;

  /** {@code timeout} is for each request, from connecting to its last byte. */
  public RegistryClient(
      URI url, Optional<String> authorization, Optional<SSLContext> tls, Duration timeout) {
    this.url = url;
    this.authorization = authorization;
    this.timeout = timeout;
    // Some registries fail on the offer to upgrade to HTTP/2.
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(timeout);
    tls.ifPresent(builder::sslContext);
    http = builder.build();
  }

  /**
   * Asks for the schema, and then for each reference.
   *
   * @throws BadRecordException if the registry itself says that it lacks the schema or a reference,
   *     or if they are too large
   * @throws IOException for any other answer but a schema, and for none
   */
  public WriterSchema fetch(int id) throws IOException {
    return schema(id, get("/schemas/ids/" + id, "the registry has no schema " + id));
  }

  /** Empty if there is no such subject. Throws as {@link #fetch} does. */
  public Optional<Registered> latest(String subject) throws IOException {
    Answer answer = ask(request(path(subject) + "/versions/latest"));
    if (answer.isNotFound()) {
      return Optional.empty();
    }
    int id = answer.id();
    return Optional.of(new Registered(id, schema(id, answer.schema())));
  }

  /** Empty unless this schema, which has no references, is a version of the subject. */
  public OptionalInt idOf(String subject, WriterSchema schema) throws IOException {
    Answer answer = post(path(subject), schema);
    return answer.isNotFound() ? OptionalInt.empty() : OptionalInt.of(answer.id());
  }

  /**
   * Makes a schema without references a version of the subject, and returns its id.
   *
   * @throws RefusedException if asking again would not help
   */
  public int register(String subject, WriterSchema schema) throws IOException {
    Answer answer = post(path(subject) + "/versions", schema);
    return switch (answer.status()) {
      case 409 -> throw new RefusedException("it is incompatible with an earlier version");
      case 403, 405 -> throw new RefusedException("Thaw may not write there");
      case 400, 422 -> throw new RefusedException("it is invalid there, or the subject read-only");
      default -> answer.id();
    };
  }

  private WriterSchema schema(int id, JsonNode answer) throws IOException {
    Map<String, String> references = new LinkedHashMap<>();
    addReferences(id, answer, new HashSet<>(), references);
    Format format =
        switch (answer.path("schemaType").asText("AVRO")) {
          case "AVRO" -> Format.AVRO;
          case "PROTOBUF" -> Format.PROTOBUF;
          case "JSON" -> Format.JSON_SCHEMA;
          default -> throw new BadRecordException("schema %d is of an unknown type".formatted(id));
        };
    return new WriterSchema(format, answer.path("schema").asText(), references);
  }

  private void addReferences(
      int id, JsonNode answer, Set<String> seen, Map<String, String> references)
      throws IOException {
    for (JsonNode reference : answer.path("references")) {
      String name = reference.path("name").asText();
      if (!seen.add(name)) {
        continue;
      }
      if (seen.size() > MAX_REFERENCES
          || references.values().stream().mapToInt(String::length).sum() > Answer.MAX_BYTES) {
        throw new BadRecordException(
            "the references of schema %d are too many or too large".formatted(id));
      }
      // A subject that was only soft-deleted still has its schemas.
      String path =
          "%s/versions/%d?deleted=true"
              .formatted(
                  path(reference.path("subject").asText()), reference.path("version").asInt());
      JsonNode inner = get(path, "the registry lacks a reference of schema " + id);
      addReferences(id, inner, seen, references);
      references.put(name, inner.path("schema").asText());
    }
  }

  private static String path(String subject) {
    return "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20");
  }

  private JsonNode get(String path, String ifMissing) throws IOException {
    Answer answer = ask(request(path));
    if (answer.isNotFound()) {
      throw new BadRecordException(ifMissing);
    }
    return answer.schema();
  }

  private Answer post(String path, WriterSchema schema) throws IOException {
    ObjectNode body = JSON.createObjectNode().put("schema", schema.text());
    // Registries that know only Avro refuse the field.
    if (schema.format() != Format.AVRO) {
      body.put("schemaType", schema.format() == Format.PROTOBUF ? "PROTOBUF" : "JSON");
    }
    return ask(
        request(path)
            .header("Content-Type", "application/vnd.schemaregistry.v1+json")
            .POST(HttpRequest.BodyPublishers.ofString(body.toString())));
  }

  private HttpRequest.Builder request(String path) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
    authorization.ifPresent(value -> request.header("Authorization", value));
    return request;
  }

  private Answer ask(HttpRequest.Builder request) throws IOException {
    HttpResponse<Optional<byte[]>> response = send(request.build());
    return new Answer(
        response.statusCode(),
        response.body().map(RegistryClient::parse).orElse(MissingNode.getInstance()));
  }

  private HttpResponse<Optional<byte[]>> send(HttpRequest request) throws IOException {
    CompletableFuture<HttpResponse<Optional<byte[]>>> response =
        http.sendAsync(request, info -> new BoundedBody(Answer.MAX_BYTES));
    try {
      // A request's own timeout would not cover its body.
      return response.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new IOException("no answer within %d ms".formatted(timeout.toMillis()), e);
    } catch (ExecutionException e) {
      throw new IOException(
          e.getCause() instanceof ConnectException
              ? "cannot connect"
              : String.valueOf(e.getCause()),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    } finally {
      response.cancel(true);
    }
  }

  private static JsonNode parse(byte[] body) {
    try {
      return JSON.readTree(body);
    } catch (IOException e) {
      return MissingNode.getInstance();
    }
  }
}
