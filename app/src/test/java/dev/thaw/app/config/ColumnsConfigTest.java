package dev.thaw.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.proxy.log.SafeText;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnsConfigTest {
  @TempDir Path folder;

  @Test
  void aTopicIsUntypedUnlessItSaysOtherwise() throws IOException {
    assertThat(columns("value: bytes")).isEqualTo(ColumnSettings.NONE);
    assertThat(ColumnSettings.NONE.isTyped()).isFalse();
    assertThat(columns("value: {format: json-schema}"))
        .isEqualTo(ColumnSettings.ofValue(PayloadFormat.JSON_SCHEMA));
    assertThat(columns("columns: {trace: headers.trace-id}").isTyped()).isTrue();
  }

  @Test
  void aColumnIsAPathATypeOrABlock() throws IOException {
    ColumnSettings settings =
        columns(
            """
            key: string
            value: {format: json, other-fields: true}
            columns:
              token: key
              amount: DECIMAL(12, 2)
              note:
              at: {from: 'value.times["created.at"][0]', type: timestamptz, format: dd/MM/yyyy HH:mm, zone: Asia/Tokyo}
            """);

    assertThat(settings.value().otherFields()).hasValue(true);
    assertThat(settings.columns())
        .extracting(
            MappedColumn::name,
            MappedColumn::from,
            column -> column.type().map(DeclaredType::type).orElse(null))
        .containsExactly(
            tuple("token", new FieldPath(FieldPath.Root.KEY, List.of()), null),
            tuple(
                "amount",
                new FieldPath(FieldPath.Root.VALUE, List.of("amount")),
                Types.DecimalType.of(12, 2)),
            tuple("note", new FieldPath(FieldPath.Root.VALUE, List.of("note")), null),
            tuple(
                "at",
                new FieldPath(FieldPath.Root.VALUE, List.of("times", "created.at", 0)),
                Types.TimestampType.withZone()));
    assertThat(
            settings
                .columns()
                .get(3)
                .type()
                .orElseThrow()
                .cast("02/01/2024 09:00", null, List.of()))
        .hasToString("2024-01-02T00:00Z");
  }

  @Test
  void aSchemaFileStartsAtTheConfigAndNeedsNoRegistry() throws IOException {
    Files.writeString(folder.resolve("id.avsc"), "\uFEFF\"long\"\r\n");
    Files.writeString(folder.resolve("bad.avsc"), "{\"type\": \"record\"}");

    assertThat(
            ColumnsSection.read(block("key: {format: avro, schema-file: id.avsc}"), false)
                .key()
                .schemaFile())
        .hasValue("\"long\"");
    assertThatThrownBy(() -> columns("key: {format: avro, schema-file: bad.avsc}"))
        .hasMessageContaining("thaw.yaml:1: key.schema-file is not an Avro schema: No name");
    assertThatThrownBy(() -> ColumnsSection.read(block("value: avro"), false))
        .hasMessageContaining("thaw.yaml:1: value needs `schema-registry`");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          key: jsno | key must be bytes or string or json
          key: {format: json, schema-file: a.avsc} | key.schema-file goes only with `format: avro`
          key: {format: avro, schema-file: a.avsc} | there is no such file
          key: {formt: json} | The nearest known key is format
          columns: [a] | columns must be a block
          columns: {kafka_id: long} | columns.kafka_id needs another name
          columns: {a-b: long} | columns.a-b needs another name
          columns: {a.b: value.c} | columns.a.b is a nested field, so it takes no path
          columns: {a.b: {from: value.c, type: long}} | columns.a.b is a nested field, so it takes no path
          columns: {'a[0].b': long} | with no index
          columns: {a: string, a.b: long} | columns.a.b and a both give a type to the same field
          columns: {_pos: long} | columns._pos needs another name
          columns: {id: long, ID: long} | columns.ID differs from id only in case
          columns: {a: bigint} | columns.a must be a path such as
          columns: {a: {type: bigint}} | columns.a.type must be one of string,
          columns: {a: {type: decimal(12,2)}} | columns.a.type needs quotes
          columns: {a: {type: 'decimal(39,2)'}} | columns.a.type must be one of
          columns: {a: {from: payload.a}} | columns.a.from must be a path
          columns: {a: {from: value..a}} | columns.a.from must be a path
          columns: {a: {from: headers}} | columns.a.from must be a path
          columns: {a: key.id} | columns.a cannot read that from a key of format bytes
          columns: {a: {type: long, zone: UTC}} | columns.a.zone needs a `type` of date
          columns: {a: {type: date, zone: Mars}} | columns.a.zone must be a time zone
          columns: {a: {type: date, format: epoch-millis}} | columns.a.format must be epoch-days,
          columns: {a: {type: date, format: YYYY-MM-dd}} | does not give a whole date
          columns: {a: {type: date, format: yyyy-mm-dd}} | does not give a whole date
          columns: {a: {type: timestamp, format: 'yyyy-MM-dd hh:mm'}} | does not give a whole timestamp
          """)
  void aMistakeInColumnsHasItsLineAndCause(String line, String cause) {
    assertThatThrownBy(() -> columns("value: json\n" + line))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("thaw.yaml:2: ", cause);
  }

  @Test
  void theRegistrysPasswordIsHidden() throws IOException {
    RegistrySettings registry =
        RegistrySection.read(
                block(
                    "schema-registry: {url: 'http://localhost:8081/api/', username: thaw, password:"
                        + " open-sesame}"))
            .orElseThrow();

    assertThat(registry.url()).hasToString("http://localhost:8081/api");
    assertThat(registry.login()).hasValue(new RegistrySettings.Login("thaw", "open-sesame"));
    assertThat(registry + SafeText.of("open-sesame")).doesNotContain("sesame");
    assertThat(RegistrySection.read(block("value: json"))).isEmpty();
  }

  @Test
  void storesAreOpenedWithTheirPasswords() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (OutputStream out = Files.newOutputStream(folder.resolve("client.p12"))) {
      store.store(out, "store-word".toCharArray());
    }
    String config =
        "schema-registry: {url: 'https://localhost', tls: {key-store: client.p12,"
            + " key-store-password: %s}}";

    assertThat(RegistrySection.read(block(config.formatted("store-word"))).orElseThrow().tls())
        .isPresent();
    assertThatThrownBy(() -> RegistrySection.read(block(config.formatted("other-word"))))
        .hasMessageContaining("key-store cannot read")
        .hasMessageNotContaining("other-word");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          username: a | schema-registry.url is required
          url: 'localhost:8081' | must be one http or https URL
          url: 'http://a:1,http://b:2' | must be one http or https URL
          url: 'http://me:hunter2@localhost' | must hold no credentials
          url: 'http://localhost', username: a | schema-registry.password is required
          url: 'http://localhost', tls: {trust-store: ca.pem} | needs a url that starts with https://
          url: 'https://localhost', tls: {trust-store: ca.pem} | there is no such file
          url: 'https://localhost', tls: {trust-store: thaw.yaml} | as PEM, PKCS12 or JKS
          """)
  void aMistakeInTheRegistryHasItsLineAndCause(String keys, String cause) {
    assertThatThrownBy(() -> RegistrySection.read(block("\nschema-registry: {" + keys + "}")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("thaw.yaml:2: ", cause)
        .hasMessageNotContaining("hunter2");
  }

  private ColumnSettings columns(String yaml) throws IOException {
    return ColumnsSection.read(block(yaml), true);
  }

  private YamlBlock block(String yaml) throws IOException {
    Path file = Files.writeString(folder.resolve("thaw.yaml"), yaml);
    return new ConfigText(new ConfigFile(file, Map.of()))
        .root()
        .mapping("key", "value", "columns", "schema-registry");
  }
}
