import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serializer;

/**
 * Serializes one order for each argument, which is a format, a serializer's class and its settings.
 * Prints a line for each: "record", the value, and each header's name and value.
 */
public class Serialize {
  private static final String AVRO =
      """
      {"type": "record", "name": "Order", "namespace": "shop", "fields": [
        {"name": "item", "type": "string"},
        {"name": "to", "type":
          {"type": "record", "name": "City", "fields": [{"name": "name", "type": "string"}]}}]}
      """;

  /** Order is neither the first message nor, because of a map, where its name alone sorts it. */
  private static final String PROTO =
      """
      name: "order.proto" package: "shop" syntax: "proto3"
      message_type {
        name: "City"
        field { name: "name" number: 1 type: TYPE_STRING }
        field {
          name: "tags" number: 2 label: LABEL_REPEATED
          type: TYPE_MESSAGE type_name: ".shop.City.TagsEntry"
        }
        nested_type {
          name: "TagsEntry" options { map_entry: true }
          field { name: "key" number: 1 type: TYPE_STRING }
          field { name: "value" number: 2 type: TYPE_STRING }
        }
      }
      message_type {
        name: "Order"
        field { name: "item" number: 1 type: TYPE_STRING }
        field { name: "to" number: 2 type: TYPE_MESSAGE type_name: ".shop.City" }
      }
      """;

  public static class Order {
    public String item = "phone";
    public City to = new City();
  }

  public static class City {
    public String name = "Oslo";
  }

  @SuppressWarnings("unchecked")
  public static void main(String[] arguments) throws Exception {
    for (String argument : arguments) {
      String[] words = argument.split(" +");
      Map<String, Object> settings = new HashMap<>();
      for (int i = 2; i < words.length; i++) {
        settings.put(words[i].split("=")[0], words[i].split("=")[1]);
      }
      var serializer = (Serializer<Object>) Class.forName(words[1]).getConstructor().newInstance();
      serializer.configure(settings, false);
      RecordHeaders headers = new RecordHeaders();
      byte[] value = serializer.serialize(words[0], headers, order(words[0]));
      StringBuilder line = new StringBuilder("record " + HexFormat.of().formatHex(value));
      for (Header header : headers) {
        line.append(" " + header.key() + " " + HexFormat.of().formatHex(header.value()));
      }
      System.out.println(line);
    }
    // The registries' clients leave threads behind.
    System.exit(0);
  }

  private static Object order(String format) throws Exception {
    if (format.equals("AVRO")) {
      Schema schema = new Schema.Parser().parse(AVRO);
      Schema city = schema.getField("to").schema();
      return new GenericRecordBuilder(schema)
          .set("item", "phone")
          .set("to", new GenericRecordBuilder(city).set("name", "Oslo").build())
          .build();
    } else if (format.equals("PROTOBUF")) {
      FileDescriptor file =
          FileDescriptor.buildFrom(
              TextFormat.parse(PROTO, FileDescriptorProto.class), new FileDescriptor[0]);
      DynamicMessage.Builder order = DynamicMessage.newBuilder(file.findMessageTypeByName("Order"));
      TextFormat.merge("item: 'phone' to { name: 'Oslo' }", order);
      return order.build();
    }
    return new Order();
  }
}
