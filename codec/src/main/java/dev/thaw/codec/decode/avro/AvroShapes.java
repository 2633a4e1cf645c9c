package dev.thaw.codec.decode.avro;

import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.ValueShape;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.avro.Schema;

/** Finds the shape of an Avro schema. */
public final class AvroShapes {
  private final ShapeUnroller unroller = new ShapeUnroller();

  ValueShape of(Schema schema) {
    return switch (schema.getType()) {
      case RECORD -> {
        ValueShape own = unroller.enter(schema, () -> record(schema));
        ConnectType connect = ConnectProperties.typeOf(schema);
        yield connect == null ? own : connect.shapeWithWritten(own);
      }
      case ARRAY -> unroller.enter(schema, () -> ValueShape.listOf(of(schema.getElementType())));
      case MAP ->
          unroller.enter(
              schema, () -> ValueShape.mapOf(ValueShape.STRING, of(schema.getValueType())));
      case UNION -> union(branches(schema));
      default -> AvroScalar.of(schema).shape();
    };
  }

  /** Returns a union's branches other than null, by the names of their fields. */
  public static Map<String, Schema> branches(Schema union) {
    Map<String, Schema> branches = new LinkedHashMap<>();
    for (Schema branch : union.getTypes()) {
      if (branch.getType() != Schema.Type.NULL) {
        boolean isAmbiguous =
            union.getTypes().stream()
                    .filter(other -> other.getName().equals(branch.getName()))
                    .count()
                > 1;
        branches.put(isAmbiguous ? branch.getFullName() : branch.getName(), branch);
      }
    }
    return branches;
  }

  private ValueShape record(Schema record) {
    return ValueShape.structOf(record.getFields(), Schema.Field::name, field -> of(field.schema()));
  }

  private ValueShape union(Map<String, Schema> branches) {
    Map<String, ValueShape> fields = new LinkedHashMap<>();
    branches.forEach((name, branch) -> fields.put(name, of(branch)));
    return fields.size() == 1 ? fields.values().iterator().next() : ValueShape.structOf(fields);
  }
}
