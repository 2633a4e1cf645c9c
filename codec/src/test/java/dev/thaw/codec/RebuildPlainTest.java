package dev.thaw.codec;

import static dev.thaw.codec.Rebuilding.EVERY_TYPE;
import static dev.thaw.codec.Rebuilding.POINT;
import static dev.thaw.codec.Rebuilding.everyValue;
import static dev.thaw.codec.Rebuilding.list;
import static dev.thaw.codec.Rebuilding.map;
import static dev.thaw.codec.Rebuilding.ordered;
import static dev.thaw.codec.Rebuilding.row;
import static dev.thaw.codec.Rebuilding.settings;
import static dev.thaw.codec.Rebuilding.struct;
import static dev.thaw.codec.Rebuilding.type;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;

/** Rebuilding in the formats that have no schema. */
class RebuildPlainTest {
  private final PayloadEncoders encoders = new PayloadEncoders(TestTable.NO_REGISTRY, true);

  @Test
  void jsonHasEveryTypeInColumnOrder() {
    assertThat(text(PayloadFormat.JSON, EVERY_TYPE, everyValue()))
        .isEqualTo(
            """
            {"flag":true,"small":-1,"big":1099511627776,"ratio":0.1,"score":2.0E23,"price":12.50,\
            "name":"Zoë \\"😀\\"","blob":"AQID","pair":"BAU=",\
            "id":"123e4567-e89b-12d3-a456-426614174000","day":"2024-02-29",\
            "clock":"13:45:00.000000","at":"2024-02-29T13:00:00Z",\
            "wall":"1969-12-31T23:59:59.000001","fine":"2024-02-29T13:00:00.000000001Z",\
            "point":{"x":7},"tags":["a","b"],"counts":{"2":20,"1":10}}\
            """);
  }

  @Test
  void jsonStaysValidWithNullsInfinitiesAndNestedKeys() {
    assertThat(text(PayloadFormat.JSON, list("double"), Arrays.asList(null, Double.NaN, -1 / 0d)))
        .isEqualTo("[null,\"NaN\",\"-Infinity\"]");
    assertThat(text(PayloadFormat.JSON, map(POINT, "int"), ordered(row(POINT, 1), null)))
        .isEqualTo("{\"{\\\"x\\\":1}\":null}");
  }

  @Test
  void fieldsAreReadByPositionAndTrailingOnesIgnored() {
    assertThat(text(PayloadFormat.JSON, POINT, row(struct("other", "int", "extra", "int"), 1, 2)))
        .isEqualTo("{\"x\":1}");
  }

  @Test
  void aVariantIsTheJsonThatItHolds() {
    VariantMetadata names = Variants.metadata("day", "list");
    ValueArray list = Variants.array();
    list.add(Variants.of((byte) 1));
    list.add(Variants.ofNull());
    ShreddedObject object = Variants.object(names);
    object.put("list", list);
    object.put("day", Variants.ofDate(1));

    assertThat(text(PayloadFormat.JSON, "variant", Variant.of(names, object)))
        .isEqualTo("{\"day\":\"1970-01-02\",\"list\":[1,null]}");
  }

  @Test
  void aStringIsAPrimitivesPlainText() {
    assertThat(text(PayloadFormat.STRING, "decimal(20,10)", new BigDecimal("1e-10")))
        .isEqualTo("0.0000000001");
    assertThat(encoders.create(settings(PayloadFormat.STRING), "", POINT).encode(row(POINT, 42)))
        .asString(UTF_8)
        .isEqualTo("42");
  }

  @Test
  void bytesAreCopiedWithoutMovingTheBuffer() {
    ByteBuffer buffer = ByteBuffer.wrap(new byte[] {1, 2, 3}).position(1);

    assertThat(encoder(PayloadFormat.BYTES, "binary").encode(buffer)).containsExactly(2, 3);
    assertThat(buffer.position()).isOne();
    assertThat(text(PayloadFormat.BYTES, "string", "é")).isEqualTo("é");
  }

  @Test
  void anUnsupportedTypeNamesTheColumnAndTheSetting() {
    EncoderSettings key =
        new EncoderSettings(
            PayloadFormat.BYTES, "t-key", OptionalInt.empty(), Optional.empty(), true);

    assertThatThrownBy(() -> encoders.create(key, "id", type("long")))
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("column id is of type long", "rebuild.key.format");
    assertThatThrownBy(() -> encoder(PayloadFormat.JSON, struct("area", list("geometry"))))
        .hasMessageContainingAll("column c.area.element", "rebuild.value.columns");
  }

  private PayloadEncoder encoder(PayloadFormat format, Object type) {
    return encoders.create(settings(format), "c", type(type));
  }

  private String text(PayloadFormat format, Object type, Object value) {
    return new String(encoder(format, type).encode(value), UTF_8);
  }
}
