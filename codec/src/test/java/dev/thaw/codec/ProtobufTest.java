package dev.thaw.codec;

import static dev.thaw.codec.Bytes.message;
import static dev.thaw.codec.Bytes.protobuf;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProtobufTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final TestTable table = new TestTable();
  private final TestTable.Feed feed =
      table.feed(ColumnSettings.ofValue(PayloadFormat.PROTOBUF), registry.client());

  ProtobufTest() throws IOException {}

  @Test
  void everyTypeHasTheColumnThatSqlExpects() {
    int id = registry.register("PROTOBUF", Samples.PROTO);
    feed.add(Samples.order(id));
    feed.add(protobuf(id, out -> {}));

    assertThat(table.columns())
        .containsExactly(
            "small int",
            "unsigned long",
            "huge decimal(20, 0)",
            "text string",
            "blob binary",
            "color string",
            "counts [long]",
            "items map<int, {weight float}>",
            "flag boolean",
            "at timestamptz",
            "took decimal(21, 9)",
            "wrapped long",
            "extra string",
            "day date",
            "clock string",
            "price decimal(9, 2)",
            "card string",
            "cash double");
    assertThat(table.printedRows())
        .containsExactly(
            "{small=-5, unsigned=4294967295, huge=18446744073709551615, text=é, blob=0x01,"
                + " color=GREEN, counts=[1, -2, 3], items={4={weight=1.5}}, flag=false,"
                + " at=2024-02-29T12:34:56.123456Z, took=-1.000000005, wrapped=0,"
                + " extra={\"a\":\"b\"}, day=2024-02-29, clock=13:00:00.000000, price=12.34,"
                + " cash=2.5}",
            "{small=0, unsigned=0, huge=0, text=, blob=0x, color=RED, counts=[], items={}}");
  }

  @Test
  void indexesChooseTheMessage() {
    int id =
        proto3(
            "message A { int32 a = 1; } enum E { Z = 0; } message B { int32 b = 1; enum F { Y = 0;"
                + " } message C {} message D { int32 d = 1; } }");
    for (int[] indexes : new int[][] {{}, {0}, {1}, {1, 1}, {2}, {-1}}) {
      feed.add(protobuf(id, out -> out.writeInt32(1, 7), indexes));
    }

    String error = "{kafka_error=value: the message indexes name no message of the schema}";
    assertThat(table.printedRows())
        .containsExactly("{a=7}", "{a=7}", "{b=7}", "{d=7}", error, error);
  }

  @Test
  void proto2LeavesAbsentFieldsNullAndReadsGroups() {
    int id =
        registry.register(
            "PROTOBUF",
            "message M { required int32 a = 1; optional int32 b = 2 [default = 5]; optional group G"
                + " = 3 { optional int32 c = 4; } }");

    feed.add(
        protobuf(
            id,
            out -> {
              out.writeTag(3, 3);
              out.writeInt32(4, 9);
              out.writeTag(3, 4);
              out.writeInt32(1, 0);
            }));

    assertThat(table.printedRows()).containsExactly("{a=0, g={c=9}}");
  }

  @Test
  void referencesResolveFromTheInnermostScope() {
    registry.registerReference(
        "geo/city.proto",
        "PROTOBUF",
        "syntax = 'proto3'; package a.geo; message City { string name = 1; }");
    registry.registerReference(
        "address.proto",
        "PROTOBUF",
        "syntax = 'proto3'; package a.b; import 'geo/city.proto'; message Address { geo.City city ="
            + " 1; }",
        "geo/city.proto");
    int id =
        registry.register(
            "PROTOBUF",
            "syntax = 'proto3'; package a.b; import 'address.proto'; message M { .a.b.Address home"
                + " = 1; Address inner = 2; message Address { int32 n = 1; } }",
            "address.proto");

    feed.add(
        protobuf(
            id,
            out -> {
              out.writeBytes(
                  1,
                  message(
                      home -> home.writeBytes(1, message(city -> city.writeString(1, "Oslo")))));
              out.writeBytes(2, message(inner -> inner.writeInt32(1, 3)));
            }));

    assertThat(table.printedRows()).containsExactly("{home={city={name=Oslo}}, inner={n=3}}");
  }

  @Test
  void aMessageInsideItselfIsJsonAndAnEmptyOneHasNoColumn() {
    int id =
        proto3(
            "import 'google/protobuf/empty.proto'; message Tree { int32 n = 1; repeated Tree"
                + " children = 2; google.protobuf.Empty none = 3; } message Ping {}");

    feed.add(
        protobuf(
            id,
            out -> {
              out.writeBytes(2, message(child -> child.writeInt32(1, 2)));
              out.writeBytes(3, message(none -> {}));
            }));
    feed.add(protobuf(id, out -> {}, 1));

    assertThat(table.columns()).containsExactly("n int", "children [string]");
    assertThat(table.printedRows())
        .containsExactly("{n=0, children=[{\"n\":2,\"children\":[],\"none\":null}]}", "{}");
  }

  @Test
  void partsOfAMessageMergeAndUnknownEnumNumbersStay() {
    int id =
        proto3(
            "message M { P p = 1; E e = 2; } message P { int32 x = 1; int32 y = 2; } enum E { Z ="
                + " 0; }");

    feed.add(
        protobuf(
            id,
            out -> {
              out.writeBytes(1, message(p -> p.writeInt32(1, 1)));
              out.writeEnum(2, 42);
              out.writeBytes(1, message(p -> p.writeInt32(2, 2)));
            }));

    assertThat(table.printedRows()).containsExactly("{p={x=1, y=2}, e=42}");
  }

  @Test
  void aMapMayBeSpelledAsItsEntries() {
    int id =
        proto3(
            "message M { repeated TagsEntry tags = 1; message TagsEntry { option map_entry = true;"
                + " string key = 1; int32 value = 2; } }");

    feed.add(protobuf(id, out -> out.writeBytes(1, message(entry -> entry.writeString(1, "k")))));

    assertThat(table.printedRows()).containsExactly("{tags={k=0}}");
  }

  @Test
  void importsThatOnlyOptionsUseAreHarmless() {
    int id =
        proto3(
            "import 'google/protobuf/descriptor.proto'; import 'google/api/field_behavior.proto';"
                + " import 'validate/validate.proto'; message M { int32 n = 1"
                + " [(validate.rules).int32.gt = 0]; }");

    feed.add(protobuf(id, out -> out.writeInt32(1, 1)));

    assertThat(table.printedRows()).containsExactly("{n=1}");
  }

  @Test
  void aSchemaThatCannotBeUsedMakesBadRecords() {
    feed.add(protobuf(proto3("message M { Missing m = 1; }"), out -> {}));
    feed.add(protobuf(proto3("message M {".repeat(50_000)), out -> {}));
    feed.add(protobuf(registry.register("AVRO", "'int'"), out -> {}));

    assertThat(table.printedRows())
        .containsExactly(
            "{kafka_error=value: schema 1 cannot be used. The log says why}",
            "{kafka_error=value: schema 2 cannot be used. The log says why}",
            "{kafka_error=value: schema 3 is avro, not protobuf}");
  }

  @Test
  void anAnyHasAFieldForEachTypeThatItHasHeld() {
    registry.registerReference(
        "shop.proto",
        "PROTOBUF",
        "syntax = 'proto3'; package shop; message Phone { string number = 1; } message Unused {"
            + " int32 n = 1; } message Broken { Phone phone = 1; Missing missing = 2; }");
    int id =
        registry.register(
            "PROTOBUF",
            "syntax = 'proto3'; import 'google/protobuf/any.proto'; import 'shop.proto';"
                + " message M { google.protobuf.Any any = 1; } message Code { int32 n = 1; }",
            "shop.proto");
    ByteString text = message(out -> out.writeString(1, "5"));
    for (String type : List.of("other.Phone", "shop.Broken", "shop.Phone", "Code")) {
      feed.add(protobuf(id, out -> out.writeBytes(1, any(type, text))));
    }

    assertThat(table.columns())
        .containsExactly(
            "any {type_url string, value binary, Phone {number string}, Code {n int}}");
    assertThat(table.printedRows())
        .containsExactly(
            "{any={type_url=t/other.Phone, value=0x0a0135}}",
            "{any={type_url=t/shop.Broken, value=0x0a0135}}",
            "{any={type_url=t/shop.Phone, value=0x0a0135, Phone={number=5}}}",
            "{kafka_error=any.Code: a Protobuf field has another wire type than its schema says,"
                + " any={type_url=t/Code, value=0x0a0135}}");
  }

  @Test
  void anAnyThatHoldsItsOwnMessageIsJsonHoweverDeep() {
    int id =
        proto3(
            "import 'google/protobuf/any.proto'; message M { google.protobuf.Any any = 1; int32 n ="
                + " 2; }");
    ByteString nested = ByteString.EMPTY;
    for (int i = 0; i < 200; i++) {
      ByteString inner = nested;
      nested =
          message(
              out -> {
                out.writeBytes(1, any("M", inner));
                out.writeInt32(2, 7);
              });
    }
    ByteString whole = nested;
    TypedRow row = feed.add(protobuf(id, out -> out.writeRawBytes(whole)));

    assertThat(table.columns())
        .containsExactly("any {type_url string, value binary, M string}", "n int");
    assertThat(row.values().getField("n")).isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2023", "2024"})
  void anEditionsFeaturesDecidePresenceAndEncoding(String edition) {
    int id =
        registry.publish(
            Rebuilding.SUBJECT,
            "PROTOBUF",
            """
            // edition = '1999';
            edition = '%s';
            import option 'custom.proto';
            option features.(pb.cpp).string_type = VIEW;
            option features.message_encoding = DELIMITED;
            export message M {
              reserved old, to; reserved 20 to max;
              int32 explicit = 1 [default = 5];
              int32 implicit = 2 [features.field_presence = IMPLICIT];
              int32 local = 3 [features = { field_presence: IMPLICIT }];
              Part group = 4;
              repeated Part groups = 5;
              Part sized = 6 [features.message_encoding = LENGTH_PREFIXED];
              repeated int32 packed = 7;
              repeated int32 expanded = 8 [features.repeated_field_encoding = EXPANDED];
              string loose = 9 [features.utf8_validation = NONE];
              local message Part { int32 n = 1; }
            }
            """
                .formatted(edition));
    byte[] full =
        protobuf(
            id,
            out -> {
              out.writeInt32(1, 0);
              for (int field : new int[] {4, 5, 5}) {
                out.writeTag(field, WireFormat.WIRETYPE_START_GROUP);
                out.writeInt32(1, field);
                out.writeTag(field, WireFormat.WIRETYPE_END_GROUP);
              }
              out.writeBytes(6, message(part -> part.writeInt32(1, 6)));
              out.writeByteArray(7, new byte[] {1, 2});
              out.writeInt32(8, 3);
            });
    feed.add(full);
    feed.add(protobuf(id, out -> out.writeByteArray(9, new byte[] {-1})));
    feed.add(protobuf(id, out -> out.writeTag(4, WireFormat.WIRETYPE_START_GROUP)));

    assertThat(table.printedRows())
        .containsExactly(
            "{explicit=0, implicit=0, local=0, group={n=4}, groups=[{n=5}, {n=5}], sized={n=6},"
                + " packed=[1, 2], expanded=[3]}",
            "{kafka_error=loose: not UTF-8, implicit=0, local=0, groups=[], packed=[],"
                + " expanded=[]}",
            "{kafka_error=value: a Protobuf group does not end}");
    Record row = Rebuilding.decode(feed, full);
    PayloadEncoder encoder =
        new PayloadEncoders(registry.client(), true)
            .create(Rebuilding.settings(PayloadFormat.PROTOBUF), "", row.struct());
    assertThat(encoder.encode(row)).isEqualTo(full);
  }

  @Test
  void anEditionsFileMayHaveImplicitPresenceAndALaterEditionIsRefused() {
    String text =
        "edition = '%s'; option features.field_presence = IMPLICIT; message M { int32 a = 1; int32"
            + " b = 2 [features.field_presence = EXPLICIT]; }";
    feed.add(protobuf(registry.register("PROTOBUF", text.formatted(2023)), out -> {}));
    feed.add(protobuf(registry.register("PROTOBUF", text.formatted(2099)), out -> {}));

    assertThat(table.printedRows())
        .containsExactly("{a=0}", "{kafka_error=value: schema 2 cannot be used. The log says why}");
  }

  private static ByteString any(String type, ByteString bytes) {
    return Any.newBuilder().setTypeUrl("t/" + type).setValue(bytes).build().toByteString();
  }

  private int proto3(String text) {
    return registry.register("PROTOBUF", "syntax = 'proto3'; " + text);
  }
}
