package dev.thaw.codec.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.format.Format;
import dev.thaw.codec.format.SchemaReferences;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Fetches schemas through Confluent's API, and registers others. Thread-safe. */
public final class ConfluentClient implements SchemaSource {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  private final String url;
  private final RegistryHttp http;

  public ConfluentClient(String url, RegistryHttp http) {
    this.url = url;
    this.http = http;
  }

  @Override
  public FoundSchema fetch(SchemaQuery query) throws IOException {
    return switch (query.id().kind()) {
      case NUMBER -> byNumber(query);
      case GUID -> byGuid(query);
      case LATEST -> ofLatest(query.subject());
      default -> throw query.foreign();
    };
  }

  @Override
  public void probe() throws IOException {
    Answer answer = get("/schemas/ids/" + Integer.MAX_VALUE);
    if (!answer.isNotFound()) {
      answer.schema();
    }
  }

  /** Empty if there is no such subject. Throws as {@link #fetch} does. */
  public Optional<Registered> latest(QualifiedSubject subject) throws IOException {
    Answer answer = get(path(subject) + "/versions/latest");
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
        new Registered(
            id,
            new QualifiedSubject(Optional.of(context), subject.name()).toString(),
            schema(String.valueOf(id), answer.schema(), context)));
  }

  /** Empty unless this schema, which has no references, is a version of the subject. */
  public OptionalInt idOf(QualifiedSubject subject, WriterSchema schema) throws IOException {
    Answer answer = post(path(subject), schema);
    return answer.isNotFound() ? OptionalInt.empty() : OptionalInt.of(answer.id());
  }

  /**
   * Makes a schema without references a version of the subject, and returns its id.
   *
   * @throws RefusedException if asking again would not help
   */
  public int register(QualifiedSubject subject, WriterSchema schema) throws IOException {
    Answer answer = post(path(subject) + "/versions", schema);
    return switch (answer.status()) {
      case 409 -> throw new RefusedException("it is incompatible with an earlier version");
      case 403, 405 -> throw new RefusedException("Thaw may not write there");
      case 400, 422 -> throw new RefusedException("it is invalid there, or the subject read-only");
      default -> answer.id();
    };
  }

  /**
   * Given a subject, the registry finds the context in which that has the id. Given a context
   * alone, it takes the id from any subject there, as schemas named for their record need.
   */
  private FoundSchema byNumber(SchemaQuery query) throws IOException {
    QualifiedSubject subject = query.subject();
    String path = "/schemas/ids/" + query.id().value();
    String scope =
        subject.context().isPresent()
            ? new QualifiedSubject(subject.context(), "").toString()
            : subject.name();
    Answer answer = get(scope.isEmpty() ? path : path + "?subject=" + RegistryHttp.encode(scope));
    if (answer.isNotFound() && subject.context().isEmpty() && !scope.isEmpty()) {
      answer = get(path);
    }
    if (answer.isNotFound()) {
      throw query.notFound();
    }
    String context = contextOf(answer.schema(), subject);
    return new FoundSchema(schema(query.id().toString(), answer.schema(), context), context);
  }

  private FoundSchema byGuid(SchemaQuery query) throws IOException {
    String path = "/schemas/guids/" + query.id().value();
    Answer answer = get(path);
    if (answer.isUnsupported()) {
      // Any bytes that start with a 1 look like a GUID, and must not hold their topic up for ever.
      // But a gateway may answer the same while the registry is away.
      probe();
      answer = get(path);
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

  /** A GUID covers the names of its references, whose texts may differ between contexts. */
  private String contextOfGuid(String path, QualifiedSubject subject) throws IOException {
    Answer places = get(path + "/ids");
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
    Answer latest = get(path(subject) + "/versions/latest");
    return latest.isNotFound() ? "" : contextOf(latest.schema(), subject);
  }

  private FoundSchema ofLatest(QualifiedSubject subject) throws IOException {
    Registered latest =
        latest(subject)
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
      QualifiedSubject subject =
          QualifiedSubject.ofReference(reference.path("subject").asText(), context);
      // A subject that was only soft-deleted still has its schemas.
      String path =
          "%s/versions/%d?deleted=true".formatted(path(subject), reference.path("version").asInt());
      references.add(
          reference.path("name").asText(),
          () -> {
            Answer inner = get(path);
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

  private Answer get(String path) throws IOException {
    return http.ask(request(path));
  }

  private Answer post(String path, WriterSchema schema) throws IOException {
    ObjectNode body = JsonNodeFactory.instance.objectNode().put("schema", schema.text());
    // Registries that know only Avro refuse the field.
    if (schema.format() != Format.AVRO) {
      body.put("schemaType", schema.format() == Format.PROTOBUF ? "PROTOBUF" : "JSON");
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
