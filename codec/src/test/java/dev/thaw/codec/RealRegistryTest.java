package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.message;
import static dev.thaw.codec.Bytes.protobuf;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.Rebuilding.EVERY_TYPE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.testkit.Apicurio;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Against Apicurio, through its copy of Confluent's API. */
@Tag("external")
class RealRegistryTest {
  @AutoClose private static Apicurio apicurio;
  private static URI api;

  private final TestTable table = new TestTable();

  @BeforeAll
  static void start() throws IOException {
    apicurio = new Apicurio();
    api = apicurio.api();
  }

  @Test
  void avroWithAReference() throws Exception {
    register("City", "AVRO", record("City", "name:'string'"));
    int id = register("customers-value", "AVRO", record("Customer", "home:'City'"), "City");

    feed(PayloadFormat.AVRO, api).add(framed(id, avro("'string'", "'Oslo'")));

    assertThat(table.printedRows()).containsExactly("{home={name=Oslo}}");
  }

  @Test
  void protobufWithAReferenceAndAWellKnownType() throws Exception {
    register(
        "city.proto",
        "PROTOBUF",
        "syntax = 'proto3'; package geo; message City { string name = 1; }");
    String trips =
        """
        syntax = 'proto3';
        import 'city.proto';
        import 'google/protobuf/timestamp.proto';
        message Unused { int32 n = 1; }
        message Trip { geo.City to = 1; google.protobuf.Timestamp at = 2; }
        """;
    int id = register("trips-value", "PROTOBUF", trips, "city.proto");

    feed(PayloadFormat.PROTOBUF, api)
        .add(
            protobuf(
                id,
                out -> {
                  out.writeBytes(1, message(city -> city.writeString(1, "Oslo")));
                  out.writeBytes(2, message(at -> at.writeInt64(1, 60)));
                },
                1));

    assertThat(table.printedRows()).containsExactly("{to={name=Oslo}, at=1970-01-01T00:01Z}");
  }

  @Test
  void jsonSchemaWithAReference() throws Exception {
    String start =
        "{'$schema':'http://json-schema.org/draft-07/schema#','type':'object','properties':";
    register("city.json", "JSON", start + "{'founded':{'type':'string','format':'date'}}}");
    int id =
        register("visits-value", "JSON", start + "{'city':{'$ref':'city.json'}}}", "city.json");

    feed(PayloadFormat.JSON_SCHEMA, api).add(framed(id, json("{'city':{'founded':'1624-09-27'}}")));

    assertThat(table.columns()).containsExactly("city {founded date}");
    assertThat(table.printedRows()).containsExactly("{city={founded=1624-09-27}}");
  }

  @Test
  void anUnknownIdIsABadRecordButAWrongUrlIsNot() {
    byte[] value = framed(12_345, new byte[] {0});

    feed(PayloadFormat.AVRO, api).add(value);

    assertThat(table.printedRows())
        .containsExactly("{kafka_error=value: the registry has no schema 12345}");
    assertThatThrownBy(() -> feed(PayloadFormat.AVRO, apicurio.root()).add(value))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining("schema-registry.url");
  }

  @ParameterizedTest
  @EnumSource(names = {"AVRO", "PROTOBUF", "JSON_SCHEMA"})
  void aDerivedSchemaIsRegisteredOnceAndAgainWhenAColumnIsAdded(PayloadFormat format) {
    SchemaRegistry client = new SchemaRegistry(Optional.of(RegistrySettings.at(api)));
    PayloadEncoders encoders = new PayloadEncoders(client, true);
    PayloadEncoders readOnly = new PayloadEncoders(client, false);
    String subject = "rebuilt." + format + "-value";
    EncoderSettings settings =
        new EncoderSettings(format, subject, OptionalInt.empty(), Optional.empty(), true);
    StructType narrow = StructType.of(EVERY_TYPE.fields().subList(0, 2));
    assertThat(encoders.formatOf(subject)).isEmpty();

    OptionalInt first = encoders.create(settings, "", narrow).schemaId();
    assertThat(readOnly.create(settings, "", narrow).schemaId()).isEqualTo(first);
    assertThat(readOnly.create(settings, "", EVERY_TYPE).schemaId()).hasValue(0);
    PayloadEncoder wide = encoders.create(settings, "", EVERY_TYPE);

    assertThat(wide.schemaId()).isNotEqualTo(first);
    assertThat(encoders.create(settings, "", EVERY_TYPE).schemaId()).isEqualTo(wide.schemaId());
    assertThat(encoders.formatOf(subject)).hasValue(format);
    feed(format, api).add(wide.encode(Rebuilding.everyValue()));
    assertThat(table.printedRows().get(0)).contains("day=2024-02-29", "point={x=7}", "tags=[a, b]");
  }

  @Test
  void recordsAreRebuiltWithTheSubjectsOwnSchema() throws Exception {
    register("Spot", "AVRO", record("Spot", "x:'long'"));
    int id = register(Rebuilding.SUBJECT, "AVRO", record("Order", "point:'Spot'"), "Spot");
    PayloadEncoders encoders =
        new PayloadEncoders(new SchemaRegistry(Optional.of(RegistrySettings.at(api))), true);

    PayloadEncoder encoder =
        encoders.create(Rebuilding.settings(PayloadFormat.AVRO), "", EVERY_TYPE);

    assertThat(encoder.encode(Rebuilding.everyValue())).isEqualTo(framed(id, avro("'long'", "7")));
  }

  private TestTable.Feed feed(PayloadFormat format, URI url) {
    return table.feed(
        ColumnSettings.ofValue(format), new SchemaRegistry(Optional.of(RegistrySettings.at(url))));
  }

  private static int register(String subject, String type, String schema, String... references)
      throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(api + "/subjects/" + subject + "/versions"))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Content-Type", "application/vnd.schemaregistry.v1+json")
            .POST(
                HttpRequest.BodyPublishers.ofString(FakeRegistry.answer(type, schema, references)))
            .build();
    HttpResponse<String> response =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JsonUtil.mapper().readTree(response.body()).path("id").asInt();
  }
}
