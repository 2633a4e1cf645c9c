package dev.thaw.codec.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.SchemaReferences;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Fetches schemas through Confluent's API, and registers others. Thread-safe. */
public final class ConfluentClient implements SchemaSource {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  private static final int FORBIDDEN = 403;
  private static final Duration LIFETIME_OF_NO_GUIDS = Duration.ofSeconds(10);

  /** The reply with which a working registry said that it does not support GUIDs, and its time. */
  private record NoGuids(String reply, long nanos) {}

  private final String url;
  private final RegistryHttp http;

  /** The path of the last id found, because a registry may answer 403 for an unknown id. */
  private volatile String probePath = "/schemas/ids/" + Integer.MAX_VALUE;

  private volatile @Nullable NoGuids noGuids;

  public ConfluentClient(String url, RegistryHttp http) {
    this.url = url;
    this.http = http;
  }

  @Override
  public FoundSchema fetch(SchemaQuery query) throws IOException {
    return switch (query.id().kind()) {
      case NUMBER -> byNumber(query);
      case GUID -> byGuid(query);
      case LATEST -> ofLatest(query);
      default -> throw query.wrongRegistry();
    };
  }

  @Override
  public void probe() throws IOException {
    RegistryAnswer answer = get(probePath);
    if (!answer.isNotFound()) {
      answer.schema();
    }
  }

  /** Empty if there is no such subject. Throws as {@link #fetch} does. */
  public Optional<RegisteredSchema> latest(QualifiedSubject subject) throws IOException {
    return latest(subject, get(latestPath(subject)));
  }

  private Optional<RegisteredSchema> latest(QualifiedSubject subject, RegistryAnswer answer)
      throws IOException {
    if (answer.isNotFound()) {
      return Optional.empty();
    }
    int id = answer.id();
    String context = contextOf(answer.body(), subject);
    // For a subject that the default context lacks, the registry offers that of another.
    if (!subject.context().orElse(context).equals(context)) {
      return Optional.empty();
    }
    return Optional.of(
        new RegisteredSchema(
            id,
            new QualifiedSubject(Optional.of(context), subject.name()).toString(),
            schema(String.valueOf(id), answer.schema(), context)));
  }

  /** Empty unless this schema, which has no references, is a version of the subject. */
  public OptionalInt idOf(QualifiedSubject subject, WriterSchema schema) throws IOException {
    RegistryAnswer answer = post(path(subject), schema);
    return answer.isNotFound() ? OptionalInt.empty() : OptionalInt.of(answer.id());
  }

  /**
   * Makes a schema without references a version of the subject, and returns its id.
   *
   * @throws SchemaRefusedException if asking again would not help
   */
  public int register(QualifiedSubject subject, WriterSchema schema) throws IOException {
    RegistryAnswer answer = post(path(subject) + "/versions", schema);
    return switch (answer.status()) {
      case 409 -> throw new SchemaRefusedException("it is incompatible with an earlier version");
      case 403, 405 -> throw new SchemaRefusedException("Thaw may not write there");
      case 400, 422 ->
          throw new SchemaRefusedException("it is invalid there, or the subject read-only");
      default -> answer.id();
    };
  }

  /**
   * Given a subject, the registry finds the context in which that subject has the id. Given only a
   * context, it accepts the id from any subject there, which the record-name strategy needs.
   */
  private FoundSchema byNumber(SchemaQuery query) throws IOException {
    QualifiedSubject subject = query.subject();
    String path = "/schemas/ids/" + query.id().value();
    String scope =
        subject.context().isPresent()
            ? new QualifiedSubject(subject.context(), "").toString()
            : subject.name();
    String asked = scope.isEmpty() ? path : path + "?subject=" + RegistryHttp.encode(scope);
    RegistryAnswer answer = get(asked);
    if (answer.isNotFound() && subject.context().isEmpty() && !scope.isEmpty()) {
      asked = path;
      answer = get(asked);
    }
    if (answer.isNotFound()) {
      throw query.notFound();
    }
    String context = contextOf(answer.schema(), subject);
    probePath = asked;
    return new FoundSchema(schema(query.id().toString(), answer.schema(), context), context);
  }

  private FoundSchema byGuid(SchemaQuery query) throws IOException {
    String path = "/schemas/guids/" + query.id().value();
    RegistryAnswer answer = get(path);
    if (!repeatsNoGuids(answer, query)) {
      noGuids = null;
      answer = confirmed(answer, path, query);
      if (answer.isUnsupported()) {
        noGuids = new NoGuids(replyOf(answer, query), System.nanoTime());
      }
    }
    if (answer.isNotFound() || answer.isUnsupported()) {
      throw query.notFound();
    }
    JsonNode schema = answer.schema();
    String context =
        query.subject().context().isPresent() || schema.path("references").isEmpty()
            ? query.subject().context().orElse("")
            : contextOfGuid(path, query.subject());
    return new FoundSchema(schema(query.id().toString(), schema, context), context);
  }

  /** Each GUID is still asked for, since the registry may have been upgraded. */
  private boolean repeatsNoGuids(RegistryAnswer answer, SchemaQuery query) {
    NoGuids last = noGuids;
    return last != null
        && System.nanoTime() - last.nanos() < LIFETIME_OF_NO_GUIDS.toNanos()
        && last.reply().equals(replyOf(answer, query));
  }

  private static String replyOf(RegistryAnswer answer, SchemaQuery query) {
    return answer.status() + " " + answer.content().orElse("").replace(query.id().value(), "");
  }

  /**
   * Stray bytes can look like a GUID or like Protobuf, and must not hold up their topic for ever if
   * the registry serves only ids. But a gateway may give the same refusal while the registry is
   * down, so a refusal counts only if it is repeated after a successful probe.
   */
  private RegistryAnswer confirmed(RegistryAnswer first, String path, SchemaQuery query)
      throws IOException {
    if (!first.isUnsupported() && first.status() != FORBIDDEN) {
      return first;
    }
    probe();
    RegistryAnswer second = get(path);
    if (second.status() == FORBIDDEN) {
      throw new BadRecordException(
          "the registry allows ids, but answered 403 for schema " + query.id());
    }
    return second;
  }

  /** A GUID fixes only the names of its references, whose texts may differ between contexts. */
  private String contextOfGuid(String path, QualifiedSubject subject) throws IOException {
    RegistryAnswer places = get(path + "/ids");
    if (places.isNotFound() || places.isUnsupported()) {
      return "";
    }
    List<String> contexts =
        places
            .list()
            .valueStream()
            .map(place -> place.path("context").asText().replaceFirst("^\\.", ""))
            .toList();
    if (contexts.size() == 1) {
      return contexts.get(0);
    }
    RegistryAnswer latest = get(latestPath(subject));
    return latest.isNotFound() ? "" : contextOf(latest.schema(), subject);
  }

  private FoundSchema ofLatest(SchemaQuery query) throws IOException {
    QualifiedSubject subject = query.subject();
    String path = latestPath(subject);
    RegisteredSchema latest =
        latest(subject, confirmed(get(path), path, query))
            .orElseThrow(
                () ->
                    new BadRecordException(
                        "it has no schema id, and the registry has no subject " + subject));
    return new FoundSchema(
        latest.schema(),
        QualifiedSubject.parse(latest.subject(), Optional.empty()).context().orElse(""));
  }

  /** Only some registries name the subject in their answer. */
  private static String contextOf(JsonNode answer, QualifiedSubject asked) {
    return QualifiedSubject.parse(answer.path("subject").asText(""), asked.context())
        .context()
        .orElse("");
  }

  private WriterSchema schema(String id, JsonNode answer, String context) throws IOException {
    SchemaReferences references = new SchemaReferences(id);
    addReferences(answer, context, references);
    return FoundSchema.ofType(
        answer.path("schemaType").asText("AVRO"),
        answer.path("schema").asText(),
        references.texts(),
        id);
  }

  private void addReferences(JsonNode answer, String context, SchemaReferences references)
      throws IOException {
    for (JsonNode reference : answer.path("references")) {
      // A reference is in the context of the schema that has it, unless it names another.
      QualifiedSubject subject =
          QualifiedSubject.parse(reference.path("subject").asText(), Optional.of(context));
      // A subject that was only soft-deleted still has its schemas.
      String path =
          "%s/versions/%d?deleted=true".formatted(path(subject), reference.path("version").asInt());
      references.add(
          reference.path("name").asText(),
          () -> {
            RegistryAnswer inner = get(path);
            if (inner.isNotFound()) {
              throw references.missing();
            }
            addReferences(inner.schema(), contextOf(inner.schema(), subject), references);
            return Optional.of(inner.schema().path("schema").asText());
          });
    }
  }

  private static String path(QualifiedSubject subject) {
    return "/subjects/" + RegistryHttp.encode(subject.toString());
  }

  private static String latestPath(QualifiedSubject subject) {
    return path(subject) + "/versions/latest";
  }

  private RegistryAnswer get(String path) throws IOException {
    return http.ask(request(path));
  }

  private RegistryAnswer post(String path, WriterSchema schema) throws IOException {
    ObjectNode body = JsonNodeFactory.instance.objectNode().put("schema", schema.text());
    // Registries that know only Avro refuse the field.
    if (schema.format() != PayloadFormat.AVRO) {
      body.put(
          "schemaType",
          schema.format() == PayloadFormat.JSON_SCHEMA ? "JSON" : schema.format().name());
    }
    return http.ask(
        request(path)
            .header("Content-Type", MEDIA_TYPE)
            .POST(HttpRequest.BodyPublishers.ofString(body.toString())));
  }

  private HttpRequest.Builder request(String path) {
    return RegistryHttp.request(url + path, MEDIA_TYPE + ", application/json");
  }
}
