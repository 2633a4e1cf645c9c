package dev.thaw.app.http.rest;

import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.app.http.HttpServer;
import dev.thaw.storage.sql.ViewCatalog;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.OAuth2Properties;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.GetNamespaceResponse;
import org.apache.iceberg.rest.responses.ListNamespacesResponse;
import org.apache.iceberg.rest.responses.ListTablesResponse;

/** Answers one request of the REST specification. It blocks, and throws on any failure. */
record CatalogEndpoints(ViewCatalog catalog) {
  private static final List<Endpoint> SERVED =
      List.of(
          Endpoint.V1_LIST_NAMESPACES,
          Endpoint.V1_LOAD_NAMESPACE,
          Endpoint.V1_NAMESPACE_EXISTS,
          Endpoint.V1_LIST_TABLES,
          Endpoint.V1_LOAD_TABLE,
          Endpoint.V1_TABLE_EXISTS);

  private static final Pattern PATH =
      Pattern.compile(
          HttpServer.CATALOG_PATH
              + "/+v1/(?:(?<config>config)|namespaces(?:/(?<namespace>[^/]+)(?<tables>/tables(?:/(?<table>[^/]+)(?<metrics>/metrics)?)?)?)?)/?");

  HttpReply answer(HttpCall call) {
    Matcher path = PATH.matcher(call.uri().rawPath());
    boolean known = path.matches();
    boolean head = call.method().equals(HttpMethod.HEAD);
    boolean metrics = known && path.group("metrics") != null;
    if (metrics && call.method().equals(HttpMethod.POST)) {
      // Older clients report each scan without asking whether anyone listens.
      return HttpReply.NO_CONTENT;
    } else if (!head && !call.method().equals(HttpMethod.GET)) {
      throw new ForbiddenException(
          "This catalog is read-only. Change a real table through its own catalog");
    } else if (!known || metrics) {
      throw new NotFoundException(
          "No such endpoint. %s/v1/config lists them", HttpServer.CATALOG_PATH);
    } else if (path.group("config") != null) {
      // The token is fixed, and there is no endpoint to exchange it at.
      return RestJson.ok(
          ConfigResponse.builder()
              .withEndpoints(SERVED)
              .withDefault(OAuth2Properties.TOKEN_REFRESH_ENABLED, "false")
              .build());
    } else if (path.group("namespace") == null) {
      return listNamespaces(call);
    }
    Namespace namespace = namespace(decode(path.group("namespace")));
    if (path.group("tables") == null) {
      GetNamespaceResponse found = CatalogHandlers.loadNamespace(catalog, namespace);
      return head ? HttpReply.NO_CONTENT : RestJson.ok(found);
    } else if (path.group("table") == null) {
      ListPage<TableIdentifier> page =
          page(call, catalog.listTables(namespace), TableIdentifier::name);
      return RestJson.ok(
          ListTablesResponse.builder()
              .addAll(page.items())
              .nextPageToken(page.nextToken())
              .build());
    }
    TableIdentifier table = TableIdentifier.of(namespace, decode(path.group("table")));
    if (head) {
      CatalogHandlers.tableExists(catalog, table);
      return HttpReply.NO_CONTENT;
    }
    return RestJson.ok(CatalogHandlers.loadTable(catalog, table, snapshots(call)));
  }

  private HttpReply listNamespaces(HttpCall call) {
    Namespace parent =
        parameter(call, "parent")
            .filter(name -> !name.isEmpty())
            .map(CatalogEndpoints::namespace)
            .orElse(Namespace.empty());
    ListPage<Namespace> page = page(call, catalog.listNamespaces(parent), Namespace::toString);
    return RestJson.ok(
        ListNamespacesResponse.builder()
            .addAll(page.items())
            .nextPageToken(page.nextToken())
            .build());
  }

  private static <T> ListPage<T> page(HttpCall call, List<T> all, Function<T, String> name) {
    return ListPage.of(all, name, parameter(call, "pageToken"), parameter(call, "pageSize"));
  }

  private static RESTCatalogProperties.SnapshotMode snapshots(HttpCall call) {
    return switch (parameter(call, "snapshots").orElse("all").toLowerCase(Locale.ROOT)) {
      case "all" -> RESTCatalogProperties.SnapshotMode.ALL;
      case "refs" -> RESTCatalogProperties.SnapshotMode.REFS;
      default -> throw new BadRequestException("snapshots must be all or refs");
    };
  }

  private static Optional<String> parameter(HttpCall call, String name) {
    return wellFormed(() -> call.uri().parameters()).getOrDefault(name, List.of()).stream()
        .findFirst();
  }

  private static Namespace namespace(String levels) {
    return wellFormed(() -> Namespace.of(levels.split("\u001f", -1)));
  }

  private static String decode(String segment) {
    return wellFormed(() -> RESTUtil.decodeString(segment));
  }

  private static <T> T wellFormed(Supplier<T> parsing) {
    try {
      return parsing.get();
    } catch (IllegalArgumentException e) {
      throw new BadRequestException("The URL is malformed: %s", e.getMessage());
    }
  }
}
