package dev.thaw.storage.sql.extract;

import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.uuidType;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.DecimalType;
import org.apache.iceberg.types.Types.FixedType;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.TimestampNanoType;
import org.apache.iceberg.types.Types.TimestampType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Gives an extract's leaves the Parquet types from which a plain cast leads to the table's. */
final class LeafTypes {
  private static final int UUID_BYTES = 16;

  private LeafTypes() {}

  /**
   * Returns nothing if the values need a conversion or a check that only the generic reader has.
   */
  static Optional<PrimitiveType> ofStored(PrimitiveType stored, Type table, String name) {
    return fits(stored, table)
        ? Optional.of(
            Types.primitive(stored.getPrimitiveTypeName(), stored.getRepetition())
                .length(stored.getTypeLength())
                .as(annotation(stored, table))
                .named(name))
        : Optional.empty();
  }

  /** Returns the type whose plain encoding is Iceberg's binary form of a single value. */
  static PrimitiveType ofConstant(NestedField field) {
    String name = ExtractGroup.columnName(field.fieldId());
    if (field.type() instanceof DecimalType decimal) {
      return Types.required(BINARY)
          .as(decimalType(decimal.scale(), decimal.precision()))
          .named(name);
    }
    var own = ParquetSchemaUtil.convert(new Schema(field.asRequired()), "table").getType(0);
    return Optional.of(own)
        .filter(type -> type.isPrimitive())
        .flatMap(type -> ofStored(type.asPrimitiveType(), field.type(), name))
        .orElseThrow(() -> new NotExtractableException("no constant can be a " + field.type()));
  }

  /** Iceberg's filters take a stored time for microseconds, and bytes for what they are marked. */
  static boolean hasTablesUnit(PrimitiveType stored) {
    return stored.getLogicalTypeAnnotation() instanceof TimestampLogicalTypeAnnotation time
        ? time.getUnit() == TimeUnit.MICROS
        : stored.getPrimitiveTypeName() != BINARY
            || stored.getLogicalTypeAnnotation() instanceof StringLogicalTypeAnnotation;
  }

  private static boolean fits(PrimitiveType stored, Type table) {
    PrimitiveTypeName physical = stored.getPrimitiveTypeName();
    LogicalTypeAnnotation marked = stored.getLogicalTypeAnnotation();
    boolean isSigned =
        marked == null || (marked instanceof IntLogicalTypeAnnotation number && number.isSigned());
    boolean isBytes = marked == null || marked instanceof StringLogicalTypeAnnotation;
    int fixedLength = physical == FIXED_LEN_BYTE_ARRAY ? stored.getTypeLength() : -1;
    return switch (table.typeId()) {
      case BOOLEAN -> physical == BOOLEAN;
      case INTEGER -> isSigned && physical == INT32;
      case LONG -> isSigned && (physical == INT32 || physical == INT64);
      case FLOAT -> physical == FLOAT;
      case DOUBLE -> physical == FLOAT || physical == DOUBLE;
      case DECIMAL ->
          marked instanceof DecimalLogicalTypeAnnotation decimal
              && decimal.getScale() == ((DecimalType) table).scale()
              && decimal.getPrecision() <= ((DecimalType) table).precision();
      case DATE -> marked instanceof DateLogicalTypeAnnotation;
      case TIMESTAMP -> hasUnit(marked, TimeUnit.MICROS) || hasUnit(marked, TimeUnit.MILLIS);
      // An engine rounds nanoseconds with a zone towards 1970, where Thaw truncates them.
      case TIMESTAMP_NANO ->
          hasUnit(marked, TimeUnit.NANOS) && table.equals(TimestampNanoType.withoutZone());
      case STRING, BINARY -> isBytes && physical == BINARY;
      case FIXED -> isBytes && fixedLength == ((FixedType) table).length();
      case UUID -> (isBytes || uuidType().equals(marked)) && fixedLength == UUID_BYTES;
      default -> false;
    };
  }

  /** The table says whether bytes are text, and whether a time has a zone. */
  private static @Nullable LogicalTypeAnnotation annotation(PrimitiveType stored, Type table) {
    LogicalTypeAnnotation marked = stored.getLogicalTypeAnnotation();
    if (marked instanceof TimestampLogicalTypeAnnotation time) {
      return timestampType(table.equals(TimestampType.withZone()), time.getUnit());
    }
    return switch (table.typeId()) {
      case DECIMAL, DATE -> marked;
      case STRING -> stringType();
      case UUID -> uuidType();
      default -> null;
    };
  }

  private static boolean hasUnit(@Nullable LogicalTypeAnnotation marked, TimeUnit unit) {
    return marked instanceof TimestampLogicalTypeAnnotation time && time.getUnit() == unit;
  }
}
