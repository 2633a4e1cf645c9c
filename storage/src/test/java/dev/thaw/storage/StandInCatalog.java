package dev.thaw.storage;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.thaw.storage.table.catalog.CatalogSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/** A REST catalog on loopback, in front of a real one, with the quirks that a test gives it. */
public final class StandInCatalog implements AutoCloseable {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
  private static final Map<Class<?>, Integer> STATUS =
      Map.of(
          BadRequestException.class,
          400,
          ForbiddenException.class,
          403,
          NoSuchNamespaceException.class,
          404,
          NoSuchTableException.class,
          404,
          AlreadyExistsException.class,
          409,
          CommitFailedException.class,
          409);

  static {
    RESTSerializers.registerAll(JSON);
  }

  /** Each is a method and a URI. */
  public final List<String> requests = new CopyOnWriteArrayList<>();

  public volatile Consumer<String> beforeRequest = request -> {};
  public volatile UnaryOperator<CreateTableRequest> beforeCreate = request -> request;
  public volatile Supplier<Map<String, String>> tableConfig = Map::of;

  private final Catalog real;
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public StandInCatalog(Catalog real) throws IOException {
    this.real = real;
    server.createContext("/v1/", this::serve);
    server.start();
  }

  /** The refusals of Glue's REST endpoint. */
  public static CreateTableRequest asGlue(CreateTableRequest request) {
    if (request.stageCreate()) {
      throw new BadRequestException("Stage create is not supported");
    }
    if (request.location() == null) {
      throw new BadRequestException("Cannot parse missing string: location");
    }
    return request;
  }

  public CatalogSettings settings() {
    return new CatalogSettings(
        "thaw",
        Map.of(
            "type",
            "rest",
            "uri",
            "http://127.0.0.1:" + server.getAddress().getPort(),
            "io-impl",
            KeyedFileIO.class.getName(),
            "rest-metrics-reporting-enabled",
            "false"));
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void serve(HttpExchange call) throws IOException {
    int status = 200;
    RESTResponse response;
    try {
      String request = call.getRequestMethod() + " " + call.getRequestURI();
      requests.add(request);
      beforeRequest.accept(request);
      response = answer(call);
    } catch (RuntimeException e) {
      status = STATUS.getOrDefault(e.getClass(), 500);
      response =
          ErrorResponse.builder()
              .responseCode(status)
              .withType(e.getClass().getSimpleName())
              .withMessage(e.getMessage())
              .build();
    }
    try (call) {
      // The version of the metadata alone, so a client that trusts it gets no new keys.
      if (response instanceof LoadTableResponse table && table.metadataLocation() != null) {
        call.getResponseHeaders().set("ETag", table.metadataLocation());
        if (table.metadataLocation().equals(call.getRequestHeaders().getFirst("If-None-Match"))) {
          call.sendResponseHeaders(304, -1);
          return;
        }
      }
      if (response == null) {
        call.sendResponseHeaders(204, -1);
        return;
      }
      byte[] body = JSON.writeValueAsBytes(response);
      call.sendResponseHeaders(status, body.length);
      call.getResponseBody().write(body);
    }
  }

  private RESTResponse answer(HttpExchange call) throws IOException {
    String[] path = call.getRequestURI().getPath().substring("/v1/".length()).split("/", -1);
    SupportsNamespaces namespaces = (SupportsNamespaces) real;
    return switch (path.length) {
      case 1 ->
          path[0].equals("config")
              ? ConfigResponse.builder().build()
              : CatalogHandlers.createNamespace(
                  namespaces, body(call, CreateNamespaceRequest.class));
      case 2 -> CatalogHandlers.loadNamespace(namespaces, Namespace.of(path[1]));
      case 3 ->
          create(Namespace.of(path[1]), beforeCreate.apply(body(call, CreateTableRequest.class)));
      default -> table(call, TableIdentifier.of(path[1], path[3]));
    };
  }

  private RESTResponse create(Namespace namespace, CreateTableRequest request) {
    return withConfig(
        request.stageCreate()
            ? CatalogHandlers.stageTableCreate(real, namespace, request)
            : CatalogHandlers.createTable(real, namespace, request));
  }

  private RESTResponse table(HttpExchange call, TableIdentifier id) throws IOException {
    return switch (call.getRequestMethod()) {
      case "POST" -> CatalogHandlers.updateTable(real, id, body(call, UpdateTableRequest.class));
      case "DELETE" -> {
        real.dropTable(id, String.valueOf(call.getRequestURI()).contains("purgeRequested=true"));
        yield null;
      }
      default ->
          withConfig(
              LoadTableResponse.builder()
                  .withTableMetadata(((BaseTable) real.loadTable(id)).operations().current())
                  .build());
    };
  }

  private LoadTableResponse withConfig(LoadTableResponse response) {
    return LoadTableResponse.builder()
        .withTableMetadata(response.tableMetadata())
        .addAllConfig(tableConfig.get())
        .build();
  }

  private static <T> T body(HttpExchange call, Class<T> type) throws IOException {
    return JSON.readValue(call.getRequestBody(), type);
  }
}
