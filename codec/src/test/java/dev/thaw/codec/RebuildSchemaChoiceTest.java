package dev.thaw.codec;

import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.Rebuilding.POINT;
import static dev.thaw.codec.Rebuilding.SUBJECT;
import static dev.thaw.codec.Rebuilding.decode;
import static dev.thaw.codec.Rebuilding.row;
import static dev.thaw.codec.Rebuilding.settings;
import static dev.thaw.codec.Rebuilding.struct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Which schema rebuilt records get, and when one is registered. */
class RebuildSchemaChoiceTest {
  private static final StructType WIDER = struct("x", "int", "y", "string");

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();
  private final PayloadEncoders encoders = new PayloadEncoders(client, true);
  private final PayloadEncoders readOnly = new PayloadEncoders(client, false);

  RebuildSchemaChoiceTest() throws IOException {}

  @ParameterizedTest
  @EnumSource(names = {"AVRO", "PROTOBUF", "JSON_SCHEMA"})
  void aDerivedSchemaGetsANewVersionOnlyWhenTheColumnsChange(PayloadFormat format) {
    assertThat(encoders.formatOf(SUBJECT)).isEmpty();
    assertThat(encoders.create(settings(format), "", POINT).schemaId()).hasValue(1);
    assertThat(readOnly.create(settings(format), "", POINT).schemaId()).hasValue(1);
    assertThat(readOnly.create(settings(format), "", WIDER).notes())
        .singleElement()
        .asString()
        .contains("would be registered as a new version");

    PayloadEncoder wider = encoders.create(settings(format), "", WIDER);

    assertThat(decode(format, client, wider.encode(row(WIDER, 1, "a"))).getField("y"))
        .isEqualTo("a");
    assertThat(encoders.create(settings(format), "", POINT).schemaId()).hasValue(1);
    assertThat(registry.versions(SUBJECT)).containsExactly(1, 2);
    assertThat(encoders.formatOf(SUBJECT)).hasValue(format);
  }

  @ParameterizedTest
  @EnumSource(names = {"AVRO", "PROTOBUF", "JSON_SCHEMA"})
  void columnsWithNamesThatASchemaCannotHaveKeepTheirValues(PayloadFormat format) {
    StructType type = struct("a.b", "long", "a_b", "long", "größe", POINT, "1", POINT, "X", POINT);
    PayloadEncoder encoder = encoders.create(settings(format), "", type);

    Record row =
        decode(
            format,
            client,
            encoder.encode(row(type, 1L, 2L, row(POINT, 3), row(POINT, 4), row(POINT, 5))));

    assertThat(row).hasToString("Record(1, 2, Record(3), Record(4), Record(5))");
    assertThat(encoder.notes()).isEmpty();
  }

  @Test
  void nothingIsRegisteredOnTopOfSomeoneElsesSchema() {
    encoders.create(settings(PayloadFormat.AVRO), "", POINT);
    int theirs = registry.publish(SUBJECT, "AVRO", record("Point", "x:'int'"));

    assertThat(encoders.create(settings(PayloadFormat.AVRO), "", WIDER).schemaId())
        .hasValue(theirs);
    assertThat(registry.versions(SUBJECT)).hasSize(2);
  }

  @Test
  void withoutLeaveToRegisterTheIdIsZero() {
    PayloadEncoder encoder = readOnly.create(settings(PayloadFormat.AVRO), "", POINT);

    assertThat(encoder.encode(row(POINT, 1))).isEqualTo(framed(0, new byte[] {2, 2}));
    assertThat(encoder.notes()).singleElement().asString().contains("would be registered", SUBJECT);
    assertThat(registry.versions(SUBJECT)).isEmpty();
  }

  @Test
  void aSchemaIdWinsOverTheLatestAndThePrefixCanBeLeftOut() {
    int first = registry.publish(SUBJECT, "AVRO", record("Point", "x:'int'"));
    registry.publish(SUBJECT, "AVRO", record("Point", "x:'string'"));

    PayloadEncoder encoder = encoders.create(bare(first), "", POINT);

    assertThat(encoder.encode(row(POINT, 1))).containsExactly(2);
    assertThat(encoder.schemaId()).hasValue(first);
    assertThatThrownBy(() -> encoders.create(bare(99), "", POINT))
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("no schema 99", "rebuild.value.schema-id");
  }

  @Test
  void aSubjectOfAnotherFormatOrWithABrokenSchemaIsAnError() {
    registry.publish(SUBJECT, "JSON", "{}");
    assertRefused(encoders, "is json-schema", "rebuild.value.format");

    registry.publish(SUBJECT, "AVRO", "{");
    assertRefused(encoders, "cannot be read", "rebuild.value.schema-id");
  }

  @Test
  void withoutARegistryNoSubjectExistsAndNoSchemaCanBeUsed() {
    PayloadEncoders none = new PayloadEncoders(TestTable.NO_REGISTRY, true);

    assertThat(none.formatOf(SUBJECT)).isEmpty();
    assertRefused(none, "schema-registry", "rebuild.value.format");
  }

  @Test
  void aRefusalIsFinalButAnOutageIsNot() {
    registry.handler =
        exchange -> {
          if (exchange.getRequestMethod().equals("POST")) {
            FakeRegistry.reply(exchange, 409, "{}");
          } else {
            registry.lookUp(exchange);
          }
        };
    assertRefused(encoders, "incompatible", "rebuild.value.subject");

    registry.handler = exchange -> FakeRegistry.reply(exchange, 503, "");
    assertThatThrownBy(() -> encoders.create(settings(PayloadFormat.AVRO), "", POINT))
        .isInstanceOf(RegistryUnavailableException.class);
  }

  private static void assertRefused(PayloadEncoders encoders, String... words) {
    assertThatThrownBy(() -> encoders.create(settings(PayloadFormat.AVRO), "", POINT))
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll(words);
  }

  private static EncoderSettings bare(int id) {
    return new EncoderSettings(
        PayloadFormat.AVRO, SUBJECT, OptionalInt.of(id), Optional.empty(), false);
  }
}
