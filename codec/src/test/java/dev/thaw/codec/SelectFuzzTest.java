package dev.thaw.codec;

import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.record;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.value.StructValue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random records keep all that is selected, and nothing else. */
class SelectFuzzTest {
  private static final String SECRET = "SECRET";
  private static final int SEEDS = 12;

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();

  SelectFuzzTest() throws IOException {}

  @ParameterizedTest
  @ValueSource(strings = {"json", "envelope", "json-schema", "avro", "protobuf"})
  void noSecretGetsOut(String kind) throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      List<String> select = new ArrayList<>();
      Planted root = Planted.random(new Random(seed), "", "root", select);
      PayloadFormat format =
          switch (kind) {
            case "json-schema" -> PayloadFormat.JSON_SCHEMA;
            case "avro" -> PayloadFormat.AVRO;
            case "protobuf" -> PayloadFormat.PROTOBUF;
            default -> PayloadFormat.JSON;
          };
      SelectedTopic topic = new SelectedTopic(format, client, select.toArray(String[]::new));
      byte[] secret = Bytes.json(SECRET);

      EncodedRecord result =
          topic.apply(secret, encode(kind, root), new RecordHeader(SECRET, secret)).orElseThrow();

      byte[] value = ByteBuffers.toByteArray(result.value());
      String text = new String(value, ISO_8859_1);
      assertThat(result.key()).isNull();
      assertThat(result.headers()).isEmpty();
      assertThat(text).as("seed %d", seed).doesNotContain(SECRET);
      assertThat(text)
          .as("seed %d", seed)
          .contains(select.stream().map("<%s>"::formatted).toList());
      if (format == PayloadFormat.AVRO || format == PayloadFormat.JSON_SCHEMA) {
        assertThat(topic.schemaOf(value)).as("seed %d", seed).doesNotContain(SECRET);
      }
      if (format == PayloadFormat.AVRO) {
        topic.readAvro(value);
      }
    }
  }

  @Test
  void avroOfAnyTypeIsKeptOrSkipped() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      RandomAvro random = new RandomAvro(new Random(seed), false);
      Schema schema = random.schema();
      byte[] body = random.write(schema);
      SelectedTopic topic =
          new SelectedTopic(PayloadFormat.AVRO, client, "f0", "f2", "f5", "f7.f0", "f8.f1.f0");
      GenericRecord source =
          new GenericDatumReader<GenericRecord>(schema)
              .read(null, DecoderFactory.get().binaryDecoder(body, null));

      GenericRecord kept =
          (GenericRecord)
              topic.readAvro(
                  topic.value(framed(registry.register("AVRO", schema.toString()), body)));

      for (String name : Stream.of("f0", "f2", "f5").filter(source::hasField).toList()) {
        assertThat(String.valueOf(kept.get(name)))
            .as("seed %d", seed)
            .isEqualTo(String.valueOf(source.get(name)));
      }
    }
  }

  @Test
  void protobufOfAnyTypeIsKeptOrSkipped() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      RandomProtobuf random = new RandomProtobuf(new Random(seed), false);
      RandomProtobuf.Version version = random.schema();
      byte[] body = random.write(version.message());
      DynamicMessage.Builder expected =
          DynamicMessage.newBuilder(version.message()).mergeFrom(body);
      List<String> select = new ArrayList<>(List.of("absent"));
      for (FieldDescriptor field : version.message().getFields()) {
        if (field.isRequired() || field.getIndex() % 2 == 0) {
          select.add(field.getName());
        } else {
          expected.clearField(field);
        }
      }
      int id = registry.register("PROTOBUF", version.text());
      int index = version.message().getIndex();

      byte[] kept =
          new SelectedTopic(PayloadFormat.PROTOBUF, client, select.toArray(String[]::new))
              .value(Bytes.protobuf(id, out -> out.writeRawBytes(body), index));

      assertThat(
              DynamicMessage.newBuilder(version.message())
                  .mergeFrom(kept, 7, kept.length - 7)
                  .buildPartial())
          .as("seed %d", seed)
          .isEqualTo(expected.buildPartial());
    }
  }

  @Test
  void jsonOfAnyDialectIsKeptOrSkipped() {
    SelectedTopic topic = SelectedTopic.ofJson("id", "é/ñ", "A");
    for (int seed = 0; seed < 50 * SEEDS; seed++) {
      Random random = new Random(seed);
      byte[] json =
          new RandomJson(random, RandomValues.oneOf(random, JsonDialect.values()), true).next();
      byte[] kept = topic.value(json);
      if (kept != null && JsonReader.parse(ByteBuffer.wrap(json)) instanceof StructValue source) {
        Map<String, Object> expected = source.asMap();
        expected.keySet().retainAll(List.of("id", "é/ñ", "A"));
        assertThat(((StructValue) JsonReader.parse(ByteBuffer.wrap(kept))).asMap())
            .as("seed %d", seed)
            .isEqualTo(expected);
      }
    }
  }

  private byte[] encode(String kind, Planted root) {
    return switch (kind) {
      case "json" -> Bytes.json(root.json());
      case "envelope" ->
          Bytes.json("{'schema':%s,'payload':%s}".formatted(root.connect(), root.json()));
      case "json-schema" ->
          framed(registry.register("JSON", root.jsonSchema()), Bytes.json(root.json()));
      case "avro" ->
          framed(registry.register("AVRO", root.avro()), Bytes.avro(root.avro(), root.json()));
      default -> Bytes.protobuf(registry.register("PROTOBUF", root.proto()), root.protobuf());
    };
  }

  /**
   * A string or a struct, perhaps as a list of two. A selected string holds its path. Any other
   * holds the secret, which is in its name and in the schema's docs too.
   */
  private record Planted(String name, String text, boolean isList, List<Planted> fields) {
    static Planted random(Random random, String path, String name, List<String> select) {
      List<Planted> fields = new ArrayList<>();
      int count = 2 + random.nextInt(3);
      int surelySelected = random.nextInt(count);
      for (int i = 0; i < count; i++) {
        String inner = name + i;
        if (path.length() < 12 && random.nextInt(3) == 0) {
          fields.add(random(random, path + inner + ".", inner, select));
        } else if (i == surelySelected || random.nextInt(3) == 0) {
          select.add(path + inner);
          fields.add(new Planted(inner, "<" + path + inner + ">", random.nextBoolean(), List.of()));
        } else {
          fields.add(new Planted(inner + SECRET, SECRET, random.nextBoolean(), List.of()));
        }
      }
      return new Planted(name, "", !path.isEmpty() && random.nextBoolean(), fields);
    }

    String json() {
      String one =
          fields.isEmpty()
              ? "'" + text + "'"
              : "{" + each(it -> "'%s':%s".formatted(it.name, it.json())) + "}";
      return isList ? "[" + one + "," + one + "]" : one;
    }

    String connect() {
      return typed(
              "{'type':'struct','doc':'SECRET','fields':[%s]}".formatted(each(Planted::connect)))
          .replaceFirst("\\{", "{'field':'" + name + "',");
    }

    String jsonSchema() {
      return typed(
          "{'type':'object','description':'SECRET','required':[%s],'properties':{%s}}"
              .formatted(
                  each(it -> "'" + it.name + "'"),
                  each(it -> "'%s':%s".formatted(it.name, it.jsonSchema()))));
    }

    String avro() {
      String[] types = fields.stream().map(it -> it.name + ":" + it.avro()).toArray(String[]::new);
      return typed("{'doc':'SECRET'," + record(name, types).substring(1));
    }

    String proto() {
      return IntStream.range(0, fields.size())
          .mapToObj(i -> fields.get(i).protoField(i + 1))
          .collect(joining(" ", "message M" + name + " {", "}"));
    }

    private String protoField(int number) {
      return "%s %s %s %s = %d;"
          .formatted(
              fields.isEmpty() ? "" : proto(),
              isList ? "repeated" : "required",
              fields.isEmpty() ? "string" : "M" + name,
              name,
              number);
    }

    Bytes.Fields protobuf() {
      return out -> {
        out.writeString(99, SECRET);
        for (int i = 0; i < fields.size(); i++) {
          Planted field = fields.get(i);
          for (int left = field.isList ? 2 : 1; left > 0; left--) {
            if (field.fields.isEmpty()) {
              out.writeString(i + 1, field.text);
            } else {
              out.writeBytes(i + 1, Bytes.message(field.protobuf()));
            }
          }
        }
      };
    }

    /** The three kinds of schema spell strings and lists alike. */
    private String typed(String struct) {
      String one = fields.isEmpty() ? "{'type':'string'}" : struct;
      return isList ? "{'type':'array','items':" + one + "}" : one;
    }

    private String each(Function<Planted, String> spelling) {
      return fields.stream().map(spelling).collect(joining(","));
    }
  }
}
