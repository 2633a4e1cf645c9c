package dev.thaw.codec;

import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import dev.thaw.codec.format.PayloadFormat;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SelectProtobufTest {
  @TempDir private Path directory;

  @Test
  void aRequiredFieldThatIsDroppedBecomesZero() throws Exception {
    String schema =
        """
        message M {
          enum E { X = 5; Y = 6; }
          message N { required fixed64 a = 1; required float b = 2; optional int32 c = 3; }
          required string ssn = 1; required int32 id = 2; required E e = 3; required N n = 4;
        }
        """;

    assertThat(select(schema, "ssn:'s' id:7 e:Y n{a:1 b:2 c:3}", "id"))
        .isEqualTo("ssn: '' id: 7 e: X n { a: 0 b: 0.0 }");
  }

  @Test
  void aPathEntersListsAndMapsButNoScalar() throws Exception {
    String schema =
        """
        syntax = "proto3";
        message M {
          message N { int32 a = 1; int32 b = 2; }
          repeated N list = 1; map<sint32, N> by = 2; map<string, string> tags = 3;
          string text = 4; N other = 5;
        }
        """;

    assertThat(
            select(
                schema,
                "list{a:1 b:2} list{b:3} by{key:-1 value{a:4 b:5}} by{key:2 value{a:6}}"
                    + " tags{key:'k' value:'v'} tags{key:'x' value:'y'} text:'t' other{a:1}",
                "list.a",
                "by.-1.b",
                "tags.k",
                "tags.x.a",
                "text.a",
                "other.c"))
        .isEqualTo(
            "list { a: 1 } list { } by { key: -1 value { b: 5 } } tags { key: 'k' value: 'v' }");
  }

  @Test
  void groupsArePrunedAndUnknownFieldsGoAtAnyDepth() {
    SelectedTopic topic =
        SelectedTopic.ofFile(
            PayloadFormat.PROTOBUF,
            """
            message M {
              optional group G = 1 { optional int32 a = 1; optional int32 b = 2; }
              optional M whole = 2; optional int32 n = 3;
            }
            """,
            "g.b",
            "whole");

    assertThat(topic.value(hex("0b 0801 1002 4803 0c  1204 1804 4805  4806 4b 0807 4c")))
        .isEqualTo(hex("0b 1002 0c  1202 1804"));
  }

  @Test
  void aReplacedMemberOfAOneofDoesNotComeBack() {
    String schema =
        "message M { oneof o { int32 a = 1; int32 b = 2; } optional M m = 3; optional int32 c = 4;"
            + " }";
    SelectedTopic topic = SelectedTopic.ofFile(PayloadFormat.PROTOBUF, schema, "a", "m.a", "m.c");

    assertThat(topic.value(hex("0801 1002"))).isEmpty();
    assertThat(topic.value(hex("1002 0801"))).isEqualTo(hex("0801"));
    assertThat(topic.value(hex("1a04 0801 2003  1a02 1002"))).isEqualTo(hex("1a02 2003"));
  }

  private String select(String schema, String value, String... entries) throws Exception {
    Descriptor type = ProtoDescriptors.of(schema, directory).findMessageTypeByName("M");
    DynamicMessage.Builder source = DynamicMessage.newBuilder(type);
    TextFormat.merge(value, source);
    byte[] pruned =
        SelectedTopic.ofFile(PayloadFormat.PROTOBUF, schema, entries)
            .value(source.build().toByteArray());
    return DynamicMessage.parseFrom(type, pruned)
        .toString()
        .strip()
        .replaceAll("\\s+", " ")
        .replace('"', '\'');
  }
}
