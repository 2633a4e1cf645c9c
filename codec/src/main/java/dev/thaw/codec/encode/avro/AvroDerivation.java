package dev.thaw.codec.encode.avro;

import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.encode.binding.LegalNames;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.format.WriterSchema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/**
 * Derives an Avro schema from columns. Iceberg's own conversion names records by field id, and
 * marks timestamps and maps in ways that only Iceberg reads.
 */
public final class AvroDerivation {
  private AvroDerivation() {}

  public static String derive(SourceColumn source, String name) {
    Schema schema = schema(source, LegalNames.MARK + "." + name);
    schema.addProp(LegalNames.MARK, "true");
    return schema.toString();
  }

  public static boolean isDerived(WriterSchema schema) {
    return AvroReader.parse(schema).getObjectProp(LegalNames.MARK) != null;
  }

  /** A record is named by its path, so that the name outlasts changes to other columns. */
  private static Schema schema(SourceColumn source, String name) {
    Type type = source.type();
    return switch (type.typeId()) {
      case STRUCT -> record(source, name);
      case LIST ->
          Schema.createArray(
              nullableIf(source.element(), type.asListType().isElementOptional(), name));
      case MAP ->
          source.key().is(TypeID.STRING)
              ? Schema.createMap(
                  nullableIf(source.value(), type.asMapType().isValueOptional(), name))
              : schema(source.entries().source(), name);
      default -> primitive(type);
    };
  }

  private static Schema record(SourceColumn source, String name) {
    List<StructMember> members = source.members();
    List<String> names = LegalNames.ofFields(members);
    Set<String> typeNames = new HashSet<>();
    List<Schema.Field> fields = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      boolean isOptional = source.type().asStructType().fields().get(i).isOptional();
      String inner = name + "_" + LegalNames.unique(LegalNames.ofType(names.get(i)), typeNames);
      Schema schema = nullableIf(members.get(i).source(), isOptional, inner);
      Object fallback = schema.isUnion() ? JsonProperties.NULL_VALUE : null;
      fields.add(new Schema.Field(names.get(i), schema, null, fallback));
    }
    return Schema.createRecord(name, null, null, false, fields);
  }

  private static Schema nullableIf(SourceColumn source, boolean isOptional, String name) {
    Schema schema = schema(source, name);
    // A variant may hold a null even where its column is required.
    return isOptional || source.isUntyped()
        ? Schema.createUnion(Schema.create(Schema.Type.NULL), schema)
        : schema;
  }

  static Schema primitive(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case INTEGER -> Schema.create(Schema.Type.INT);
      case LONG -> Schema.create(Schema.Type.LONG);
      case FLOAT -> Schema.create(Schema.Type.FLOAT);
      case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
      case BINARY, FIXED -> Schema.create(Schema.Type.BYTES);
      case UUID -> LogicalTypes.uuid().addToSchema(Schema.create(Schema.Type.STRING));
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIME -> count(LogicalTypes.timeMicros());
      case TIMESTAMP ->
          count(
              ((Types.TimestampType) type).shouldAdjustToUTC()
                  ? LogicalTypes.timestampMicros()
                  : LogicalTypes.localTimestampMicros());
      case TIMESTAMP_NANO ->
          count(
              ((Types.TimestampNanoType) type).shouldAdjustToUTC()
                  ? LogicalTypes.timestampNanos()
                  : LogicalTypes.localTimestampNanos());
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        yield LogicalTypes.decimal(decimal.precision(), decimal.scale())
            .addToSchema(Schema.create(Schema.Type.BYTES));
      }
      default -> Schema.create(Schema.Type.STRING);
    };
  }

  private static Schema count(LogicalType unit) {
    return unit.addToSchema(Schema.create(Schema.Type.LONG));
  }
}
