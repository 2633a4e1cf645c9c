package dev.thaw.codec.decode.avro;

import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.connect.UnavailableValues;
import dev.thaw.codec.value.StructValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Compiles an Avro schema into a tree of value readers. */
final class AvroCompiler {
  private final IdentityHashMap<Schema, AvroValueReader> records = new IdentityHashMap<>();

  AvroValueReader of(Schema schema) {
    return switch (schema.getType()) {
      case RECORD -> record(schema);
      case ARRAY -> array(of(schema.getElementType()));
      case MAP -> map(of(schema.getValueType()));
      case UNION -> union(schema);
      default -> AvroScalar.of(schema).reader();
    };
  }

  private AvroValueReader record(Schema schema) {
    AvroValueReader known = records.get(schema);
    if (known != null) {
      return known;
    }
    String[] names = schema.getFields().stream().map(Schema.Field::name).toArray(String[]::new);
    int nameChars = String.join("", names).length();
    AvroValueReader[] fields = new AvroValueReader[names.length];
    boolean isFromConnect = !ConnectProperties.nameOf(schema).isEmpty();
    AvroValueReader plain =
        in -> {
          in.budget.descend();
          in.budget.spend(fields.length);
          in.budget.spendText(nameChars);
          @Nullable Object[] values = new Object[fields.length];
          for (int i = 0; i < fields.length; i++) {
            values[i] = fields[i].read(in);
          }
          in.budget.ascend();
          StructValue struct = new StructValue(names, values);
          return isFromConnect ? UnavailableValues.marked(struct) : struct;
        };
    ConnectType connect = ConnectProperties.typeOf(schema);
    AvroValueReader reader =
        connect == null ? plain : ConnectProperties.withMeaning(plain, connect);
    // The record is registered before its fields are compiled, because they may refer back to it.
    records.put(schema, reader);
    Arrays.setAll(fields, i -> of(schema.getFields().get(i).schema()));
    return reader;
  }

  private static AvroValueReader array(AvroValueReader element) {
    return in -> {
      in.budget.descend();
      List<@Nullable Object> list = new ArrayList<>();
      for (long count = in.block(); count > 0; count = in.block()) {
        for (long i = 0; i < count; i++) {
          list.add(element.read(in));
        }
      }
      in.budget.ascend();
      return list;
    };
  }

  private static AvroValueReader map(AvroValueReader value) {
    return in -> {
      in.budget.descend();
      Map<String, @Nullable Object> map = new LinkedHashMap<>();
      for (long count = in.block(); count > 0; count = in.block()) {
        for (long i = 0; i < count; i++) {
          map.put(in.string(), value.read(in));
        }
      }
      in.budget.ascend();
      return map;
    };
  }

  private AvroValueReader union(Schema schema) {
    List<Schema> types = schema.getTypes();
    List<AvroValueReader> readers = new ArrayList<>(types.stream().map(this::of).toList());
    Map<String, Schema> branches = AvroShapes.branches(schema);
    if (branches.size() > 1) {
      branches.forEach(
          (name, branch) -> {
            int index = schema.getIndexNamed(branch.getFullName());
            readers.set(index, inStruct(name, readers.get(index)));
          });
    }
    return in -> in.oneOf(readers).read(in);
  }

  private static AvroValueReader inStruct(String name, AvroValueReader branch) {
    String[] names = {name};
    return in -> {
      in.budget.spendText(name.length());
      return new StructValue(names, new @Nullable Object[] {branch.read(in)});
    };
  }
}
