package dev.thaw.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.iceberg.util.JsonUtil;

/** Answers on loopback as Confluent's registry does, or as a test tells it to. */
final class FakeRegistry implements AutoCloseable {
  static final InetSocketAddress LOOPBACK =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  final AtomicInteger requests = new AtomicInteger();
  volatile HttpHandler handler = this::lookUp;

  private final HttpServer server;
  private final Map<String, String> answers = new ConcurrentHashMap<>();
  private final Map<String, List<Integer>> versions = new ConcurrentHashMap<>();
  private int lastId;

  FakeRegistry() throws IOException {
    this(HttpServer.create(LOOPBACK, 0));
  }

  FakeRegistry(HttpServer server) {
    this.server = server;
    server.createContext(
        "/",
        exchange -> {
          requests.incrementAndGet();
          handler.handle(exchange);
        });
    server.start();
  }

  URI url(String scheme) {
    return URI.create(scheme + "://127.0.0.1:" + server.getAddress().getPort());
  }

  SchemaRegistry client() {
    return new SchemaRegistry(Optional.of(RegistrySettings.at(url("http"))));
  }

  /** Returns its id. */
  int register(String type, String schema, String... references) {
    answers.put("/schemas/ids/" + ++lastId, answer(type, schema, references));
    return lastId;
  }

  /** Makes it the subject's latest, and returns its id. */
  int publish(String subject, String type, String schema, String... references) {
    int id = register(type, schema, references);
    addVersion(subject, id);
    return id;
  }

  /** The ids of a subject's schemas, oldest first. */
  List<Integer> versions(String subject) {
    return versions.getOrDefault(subject, List.of());
  }

  /** Its subject has the reference's name. */
  void registerReference(String name, String type, String schema, String... references) {
    answers.put("/subjects/" + name + "/versions/1", answer(type, schema, references));
  }

  /** Answers a GET of this path, whatever its query. */
  void serve(String path, String answer) {
    answers.put(path, answer);
  }

  void forgetAll() {
    answers.clear();
    versions.clear();
    lastId = 0;
  }

  void lookUp(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String answer = exchange.getRequestMethod().equals("POST") ? post(exchange) : answers.get(path);
    reply(exchange, answer == null ? 404 : 200, answer == null ? "{\"error_code\":40403}" : answer);
  }

  /** Finds a schema among a subject's versions, or adds it to them. */
  private String post(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String subject = path.replaceAll("^/subjects/|/versions$", "");
    String schema = JsonUtil.mapper().readTree(exchange.getRequestBody()).toString();
    for (int id : versions(subject)) {
      if (schema.equals(answers.get("/schemas/ids/" + id))) {
        return "{\"id\":" + id + "}";
      }
    }
    if (!path.endsWith("/versions")) {
      return null;
    }
    answers.put("/schemas/ids/" + ++lastId, schema);
    addVersion(subject, lastId);
    return "{\"id\":" + lastId + "}";
  }

  private void addVersion(String subject, int id) {
    versions.computeIfAbsent(subject, name -> new CopyOnWriteArrayList<>()).add(id);
    answers.put(
        "/subjects/" + subject + "/versions/latest",
        "{\"id\":" + id + "," + answers.get("/schemas/ids/" + id).substring(1));
  }

  static void reply(HttpExchange exchange, int status, String body) throws IOException {
    try (exchange) {
      byte[] bytes = body.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  static String answer(String type, String schema, String... references) {
    ObjectNode json = JsonUtil.mapper().createObjectNode().put("schema", schema.replace('\'', '"'));
    if (!type.equals("AVRO")) {
      json.put("schemaType", type);
    }
    ArrayNode list = json.putArray("references");
    Stream.of(references)
        .forEach(name -> list.addObject().put("name", name).put("subject", name).put("version", 1));
    return json.toString();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
