package dev.thaw.codec;

import static dev.thaw.codec.Bytes.record;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.RegistryApi;
import dev.thaw.testkit.Apicurio;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.util.JsonUtil;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Records from each registry's own serializers, which run in processes of their own. Apicurio's
 * registry is real too, and the other two are fakes.
 */
@Tag("external")
class RealSerializersTest {
  private static final String FIRST = "artifact.version=1 ";
  private static final Map<String, PayloadFormat> FORMATS =
      Map.of(
          "AVRO",
          PayloadFormat.AVRO,
          "PROTOBUF",
          PayloadFormat.PROTOBUF,
          "JSON",
          PayloadFormat.JSON_SCHEMA);
  private static final Map<String, String> APICURIO_SERIALIZERS =
      Map.of(
          "AVRO", "avro.AvroKafkaSerializer",
          "PROTOBUF", "protobuf.ProtobufKafkaSerializer",
          "JSON", "jsonschema.JsonSchemaKafkaSerializer");

  @AutoClose private static Apicurio apicurio;

  @AutoClose private final FakeRegistry gone = new FakeRegistry();

  /** One way to configure a serializer, and the registry that Thaw reads its record with. */
  private record Setup(String type, String serializer, URI url, RegistryApi api) {}

  RealSerializersTest() throws IOException {
    gone.handler = exchange -> FakeRegistry.reply(exchange, 503, "down");
  }

  @BeforeAll
  static void start() throws Exception {
    apicurio = new Apicurio();
    // Two artifacts with one content put the two kinds of id out of step.
    publish("first", "AVRO", "'int'");
    publish("second", "AVRO", "'int'");
    publish(
        "JSON-value",
        "JSON",
        """
        {'$schema': 'http://json-schema.org/draft-07/schema#', 'type': 'object', 'properties': {
          'item': {'type': 'string'},
          'to': {'type': 'object', 'properties': {'name': {'type': 'string'}}}}}
        """);
  }

  /** This registry misreads what version 3 registers, so that uses what version 2 did. */
  @Test
  void apicurio2And3() throws Exception {
    assertOrders("apicurio-2", ofApicurio2());
    assertOrders("apicurio-3", ofApicurio3());
  }

  @Test
  void apicuriosOwnAnswersAreToldFromAWrongUrl() {
    SchemaRegistry client = nativeClient();
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, client);
    client.probe();

    assertThat(topic.add("00 00003039 0e")).isEqualTo("value: the registry has no schema 12345");
    assertThat(topic.add("00 0000000000003039 0e"))
        .isEqualTo("value: the registry has no schema global-12345");
    assertThat(topic.add("01".repeat(18))).startsWith("value: the registry has no schema guid-");
    assertThat(new PayloadEncoders(client, false).formatOf("JSON-value"))
        .hasValue(PayloadFormat.JSON_SCHEMA);
    SchemaRegistry wrong =
        TypedTopic.registry(
            apicurio.root().resolve("/elsewhere/apis/registry/v2"),
            new RegistryApi.Apicurio(ApicurioIds.BY_SIZE));
    assertThatThrownBy(() -> new TypedTopic(PayloadFormat.AVRO, wrong).add("00 00000001 0e"))
        .isInstanceOf(RegistryUnavailableException.class);
  }

  @Test
  void protobufWithoutAPrefixHasItsSchemaInApicurio() throws Exception {
    publish("events-value", "PROTOBUF", "syntax = 'proto3'; message Item { string name = 1; }");

    assertThat(new TypedTopic(PayloadFormat.PROTOBUF, nativeClient()).add("0a 05 70686f6e65"))
        .isEqualTo("name=phone");
  }

  @Test
  void glue() throws Exception {
    try (FakeGlue glue = new FakeGlue()) {
      List<Setup> setups = new ArrayList<>();
      for (String type : FORMATS.keySet()) {
        for (String compression : List.of("NONE", "ZLIB")) {
          String serializer =
              "com.amazonaws.services.schemaregistry.serializers.GlueSchemaRegistryKafkaSerializer"
                  + " region=eu-west-1 endpoint=%s dataFormat=%s schemaName=%2$s compression=%s"
                      .formatted(glue.server.url("http"), type, compression);
          setups.add(
              new Setup(
                  type, serializer, glue.server.url("http"), new RegistryApi.Glue("eu-west-1")));
        }
      }
      assertOrders("glue", setups);
    }
  }

  @Test
  void confluentWithGuidsInHeaders() throws Exception {
    String avro = record("Order", "item:'string'").replace('\'', '"');
    Path python = InstalledTools.at("THAW_TEST_CLIENTS").resolve("confluent/bin/python");
    List<String> lines = run(List.of(python.toString(), resource("serialize.py"), avro));
    try (FakeRegistry registry = new FakeRegistry();
        InputStream proto = getClass().getResourceAsStream("/google/protobuf/descriptor.proto")) {
      registry.serve(
          lines.get(0).replace("guid ", "/schemas/guids/"), FakeRegistry.answer("AVRO", avro));
      registry.serve(
          lines.get(2).replace("guid ", "/schemas/guids/"),
          JsonUtil.mapper()
              .writeValueAsString(
                  Map.of(
                      "schemaType",
                      "PROTOBUF",
                      "schema",
                      new String(proto.readAllBytes(), UTF_8))));

      assertThat(add(new TypedTopic(PayloadFormat.AVRO, registry.client()), lines.get(1)))
          .isEqualTo("item=phone");
      assertThat(add(new TypedTopic(PayloadFormat.PROTOBUF, registry.client()), lines.get(3)))
          .isEqualTo("start=3, end=5");
    }
  }

  private static List<Setup> ofApicurio2() {
    List<Setup> setups = new ArrayList<>();
    for (String type : FORMATS.keySet()) {
      String header = type.equals("JSON") ? FIRST : "auto-register=true ";
      String prefix = header + "headers.enabled=false ";
      setups.add(ofApicurio(type, header, ApicurioIds.CONTENT));
      setups.add(ofApicurio(type, header + "use-id=contentId", ApicurioIds.GLOBAL));
      setups.add(ofApicurio(type, prefix, ApicurioIds.BY_SIZE));
      setups.add(ofApicurio(type, prefix + "as-confluent=true", ApicurioIds.GLOBAL));
    }
    return setups;
  }

  private static List<Setup> ofApicurio3() {
    String eightBytes = "id-handler=io.apicurio.registry.serde.Legacy8ByteIdHandler";
    List<Setup> setups = new ArrayList<>();
    for (String type : FORMATS.keySet()) {
      setups.add(ofApicurio(type, FIRST, ApicurioIds.BY_SIZE));
      setups.add(ofApicurio(type, FIRST + "headers.enabled=true", ApicurioIds.GLOBAL));
      setups.add(ofApicurio(type, FIRST + eightBytes, ApicurioIds.CONTENT));
    }
    String indexes = FIRST + "serde.send-indexes=true ";
    setups.add(ofApicurio("PROTOBUF", indexes, ApicurioIds.CONTENT));
    setups.add(ofApicurio("PROTOBUF", indexes + "serde.send-type-ref=false", ApicurioIds.CONTENT));
    return setups;
  }

  /** Each of the settings lacks the {@code apicurio.registry.} at its start. */
  private static Setup ofApicurio(String type, String settings, ApicurioIds ids) {
    return new Setup(
        type,
        "io.apicurio.registry.serde.%s apicurio.registry.url=%s %s"
            .formatted(
                APICURIO_SERIALIZERS.get(type),
                apicurio.ownApi(),
                settings.replaceAll("\\S+", "apicurio.registry.$0")),
        apicurio.ownApi(),
        new RegistryApi.Apicurio(ids));
  }

  private static SchemaRegistry nativeClient() {
    return TypedTopic.registry(apicurio.ownApi(), new RegistryApi.Apicurio(ApicurioIds.BY_SIZE));
  }

  private void assertOrders(String folder, List<Setup> setups) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                InstalledTools.ofJdk("java"),
                "-XX:TieredStopAtLevel=1",
                "-Daws.accessKeyId=dummy-id",
                "-Daws.secretAccessKey=dummy-secret",
                "-Daws.disableEc2Metadata=true",
                "-cp",
                InstalledTools.at("THAW_TEST_CLIENTS").resolve(folder) + "/*",
                resource("Serialize.java")));
    setups.forEach(setup -> command.add(setup.type() + " " + setup.serializer()));
    List<String> records = run(command);

    assertThat(records).hasSameSizeAs(setups);
    for (int i = 0; i < setups.size(); i++) {
      Setup setup = setups.get(i);
      TypedTopic topic =
          new TypedTopic(FORMATS.get(setup.type()), TypedTopic.registry(setup.url(), setup.api()));
      String row = add(topic, records.get(i));
      assertThat(row.replace(", tags={}", ""))
          .as("%s wrote %s", setup.serializer(), records.get(i))
          .isEqualTo("item=phone, to={name=Oslo}");
      assertThat(topic.retype(TypedTopic.registry(gone.url("http"), setup.api())))
          .containsExactly(row);
    }
  }

  private static String add(TypedTopic topic, String line) {
    String[] words = line.split(" ", -1);
    return topic.add(
        words[1],
        IntStream.range(1, words.length / 2)
            .mapToObj(i -> TypedTopic.header(words[2 * i], words[2 * i + 1]))
            .toArray(Header[]::new));
  }

  private static List<String> run(List<String> command) throws Exception {
    try (ChildProcess child = new ChildProcess(command)) {
      child.awaitOutput("record ");
      assertThat(child.exitCode()).as(child.stderr()).isZero();
      return child.stdout().lines().filter(line -> line.matches("(record|guid) .*")).toList();
    }
  }

  private String resource(String name) throws Exception {
    return Path.of(getClass().getResource(name).toURI()).toString();
  }

  private static void publish(String artifact, String type, String schema)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(apicurio.ownApi() + "/groups/default/artifacts"))
            .version(HttpClient.Version.HTTP_1_1)
            .header("X-Registry-ArtifactId", artifact)
            .header("X-Registry-ArtifactType", type)
            .header(
                "Content-Type",
                type.equals("PROTOBUF") ? "application/x-protobuf" : "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(schema.replace('\'', '"')))
            .build();
    HttpResponse<String> response =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
  }
}
