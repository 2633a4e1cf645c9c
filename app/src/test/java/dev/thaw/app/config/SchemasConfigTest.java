package dev.thaw.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.SchemaReaders;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.SchemaHints;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.BearerSettings;
import dev.thaw.codec.registry.RegistryApi;
import dev.thaw.proxy.log.SafeText;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemasConfigTest {
  @TempDir Path folder;

  @BeforeEach
  void writeSchemas() throws IOException {
    write(
        "proto/shop/order.proto", "import 'shop/to.proto'; message Order { optional To to = 1; }");
    write(
        "proto/shop/to.proto",
        """
        import public "geo.proto";
        import "google/protobuf/timestamp.proto";
        message To { optional Geo geo = 1; optional google.protobuf.Timestamp at = 2; }
        """);
    write("vendor/geo.proto", "message Geo { optional double latitude = 1; } message Unused {}");
  }

  @Test
  void aProtoFileComesWithItsImports() throws IOException {
    PayloadSettings order =
        value(
            "format: protobuf, schema-file: proto/shop/order.proto, import-paths: [proto, vendor]");

    assertThat(order.usesRegistry()).isFalse();
    assertThat(order.hints().imports().keySet()).containsExactly("geo.proto", "shop/to.proto");
    assertThat(SchemaReaders.shapeOfFile(order.fileSchema().orElseThrow()))
        .asString()
        .contains("latitude", "timestamptz");
    write(
        "vendor/pin.proto", "import 'geo.proto'; message A {} message Pin { optional Geo g = 1; }");
    assertThat(
            value("format: protobuf, schema-file: vendor/pin.proto, message: Pin")
                .hints()
                .imports())
        .containsOnlyKeys("geo.proto");
  }

  @Test
  void aJsonSchemaComesWithTheFilesThatItRefersTo() throws IOException {
    write("json/a.json", "{\"items\": {\"$ref\": \"more/b.json#/x\"}}");
    write(
        "json/more/b.json",
        "{\"x\": {\"$ref\": \"c.json\"}, \"y\": {\"$ref\": \"https://example.invalid/d.json\"}}");
    write("json/more/c.json", "{\"$ref\": \"c.json\"}");

    assertThat(value("format: json-schema, schema-file: json/a.json").hints().imports().keySet())
        .containsExactly("c.json", "more/b.json");
  }

  @Test
  void aSubjectAndAMessageCanBeNamed() throws IOException {
    assertThat(value("format: protobuf, subject: ':.a:shop', message: B, prefix: false").hints())
        .isEqualTo(new SchemaHints(Map.of(), Optional.of(":.a:shop"), Optional.of("B"), false));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          format: protobuf, schema-file: vendor/geo.proto | has 2 messages, so set `message`
          format: protobuf, schema-file: vendor/geo.proto, message: Go | has no single message Go
          format: protobuf, schema-file: proto/shop/order.proto | `import-paths`: no file declares the type To
          format: protobuf, schema-file: vendor/geo.proto, import-paths: nowhere | is not a folder
          format: protobuf, schema-file: vendor/geo.proto, subject: s | subject does not go with `schema-file`
          format: json-schema, schema-file: vendor/geo.proto | is not a JSON Schema
          format: protobuf, import-paths: vendor | goes only with a `schema-file`
          format: avro, message: A | message goes only with `format: protobuf`
          format: json, prefix: false | prefix goes only with `format: avro`
          """)
  void aMistakeInAValueHasItsCause(String keys, String cause) {
    assertThatThrownBy(() -> value(keys))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void tokensAndSecretsAreHidden() throws IOException {
    RegistrySettings fixed =
        registry("url: 'http://r', token: fixed-word, logical-cluster: lsrc-1, identity-pool: p-1");
    RegistrySettings oauth =
        registry(
            "url: 'http://r', oauth: {token-url: 'https://i/token/', client-id: thaw,"
                + " client-secret: client-word, scope: read}");

    assertThat(fixed.bearer()).hasValue(new BearerSettings.Fixed("fixed-word"));
    assertThat(fixed.headers())
        .isEqualTo(Map.of("target-sr-cluster", "lsrc-1", "Confluent-Identity-Pool-Id", "p-1"));
    assertThat(oauth.bearer())
        .hasValue(
            new BearerSettings.OAuth(
                URI.create("https://i/token/"),
                "thaw",
                "client-word",
                Optional.of("read"),
                Optional.empty()));
    assertThat(fixed + " " + oauth + SafeText.of("fixed-word client-word")).doesNotContain("-word");
  }

  @Test
  void theUrlSaysWhichApiItIs() throws IOException {
    assertThat(registry("url: 'http://r', context: .eu.prod").api())
        .isEqualTo(new RegistryApi.Confluent(Optional.of("eu.prod")));
    assertThat(registry("url: 'http://r', context: .").api())
        .isEqualTo(new RegistryApi.Confluent(Optional.of("")));
    assertThat(registry("url: 'http://r/apis/registry/v3/', use-id: by-size").api())
        .isEqualTo(new RegistryApi.Apicurio(ApicurioIds.BY_SIZE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          url: 'http://r/apis/registry/v2' | `use-id` must say which id
          url: 'http://r', use-id: global | use-id goes only with a url that ends in
          url: 'http://r/apis/registry/v2', use-id: global, context: a | context goes only with
          url: 'http://r', context: 'a:b' | context must be the name of a context
          url: 'http://r', token: 'hunter2 x' | token must be one word
          url: 'http://r', username: a, password: b2, token: hunter2 | token is a second way to log in
          url: 'http://r', oauth: {client-id: a, client-secret: hunter2} | oauth.token-url is required
          glue: {} | glue.region is required
          glue: {region: Ireland} | must be a region
          glue: {region: eu-west-1}, token: hunter2 | token does not go with `glue`
          glue: {region: eu-west-1, secret-access-key: hunter2} | access-key-id is required
          """)
  void aMistakeInTheRegistryHasItsCause(String keys, String cause) {
    assertThatThrownBy(() -> registry(keys))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }

  private PayloadSettings value(String keys) throws IOException {
    return PayloadSection.read(block("value", keys), "value", true);
  }

  private RegistrySettings registry(String keys) throws IOException {
    return RegistrySection.read(block("schema-registry", keys)).orElseThrow();
  }

  private YamlBlock block(String name, String keys) throws IOException {
    Path file = write("thaw.yaml", "%s: {%s}".formatted(name, keys));
    return new ConfigText(new ConfigFile(file, Map.of())).root().mapping(name);
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }
}
