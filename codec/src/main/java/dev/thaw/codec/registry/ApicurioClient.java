package dev.thaw.codec.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.format.SchemaReferences;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Fetches schemas by Apicurio's ids, through Apicurio's own API. Subjects and Confluent's ids go to
 * the same server's Confluent-compatible API. Thread-safe.
 */
public final class ApicurioClient implements SchemaSource {
  private static final Pattern API_PATH = Pattern.compile("/apis/registry/v[23]$");

  private final String url;
  private final boolean isVersion2;
  private final RegistryHttp http;
  private final ConfluentClient compatible;

  /** The URL must be one that {@link #isOwnApi} accepts. */
  public ApicurioClient(URI url, RegistryHttp http) {
    this.url = url.toString();
    isVersion2 = this.url.endsWith("2");
    this.http = http;
    compatible =
        new ConfluentClient(
            API_PATH.matcher(this.url).replaceFirst("/apis/ccompat/" + (isVersion2 ? "v6" : "v7")),
            http);
  }

  public static boolean isOwnApi(URI url) {
    return API_PATH.matcher(url.toString()).find();
  }

  public ConfluentClient compatible() {
    return compatible;
  }

  @Override
  public FoundSchema fetch(SchemaQuery query) throws IOException {
    return switch (query.id().kind()) {
      case GLOBAL_ID -> fetch(query, "/ids/globalIds/");
      case CONTENT_ID -> fetch(query, "/ids/contentIds/");
      default -> compatible.fetch(query);
    };
  }

  @Override
  public void probe() throws IOException {
    RegistryAnswer answer = get("/ids/globalIds/" + Long.MAX_VALUE + "/references");
    if (!answer.isNotFound()) {
      answer.list();
    }
  }

  /** Apicurio does not state the content's format, so the expected format is assumed. */
  private FoundSchema fetch(SchemaQuery query, String kind) throws IOException {
    String path = kind + query.id().value();
    SchemaReferences references = new SchemaReferences(query.id().toString());
    String text = require(path, query::notFound).text();
    addReferences(path, references);
    return new FoundSchema(new WriterSchema(query.format(), text, references.texts()), "");
  }

  private void addReferences(String owner, SchemaReferences references) throws IOException {
    for (JsonNode reference : require(owner + "/references", references::missing).list()) {
      String path =
          "/groups/%s/artifacts/%s/versions/%s"
              .formatted(
                  RegistryHttp.encode(reference.path("groupId").asText("default")),
                  RegistryHttp.encode(reference.path("artifactId").asText()),
                  RegistryHttp.encode(
                      reference.path("version").asText(isVersion2 ? "latest" : "branch=latest")));
      references.add(
          reference.path("name").asText(),
          () -> {
            String text =
                require(isVersion2 ? path : path + "/content", references::missing).text();
            addReferences(path, references);
            return Optional.of(text);
          });
    }
  }

  private RegistryAnswer require(String path, Supplier<BadRecordException> ifMissing)
      throws IOException {
    RegistryAnswer answer = get(path);
    if (answer.isNotFound()) {
      throw ifMissing.get();
    }
    return answer;
  }

  private RegistryAnswer get(String path) throws IOException {
    return http.ask(RegistryHttp.request(url + path, "*/*"));
  }
}
