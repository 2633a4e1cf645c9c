package dev.thaw.codec;

import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Decodes keys, or values, into the columns of another writer's table. Fields are matched by name
 * and cast, and a field without a column is left out. For one thread.
 */
public final class ForeignPayloadDecoder {
  private final PayloadDecoder decoder;

  public ForeignPayloadDecoder(
      FieldPath.Root root, PayloadSettings settings, SchemaRegistry registry) {
    decoder =
        new PayloadDecoder(root, settings, new WriterSchemas(registry, () -> KeptSchemas.NONE));
  }

  /**
   * Returns a generic value of the column's type. A part that does not fit becomes null, and {@code
   * problems} gets the reason, which never quotes the data.
   *
   * @throws RegistryUnavailableException if the record needs a schema that cannot be had now
   */
  public @Nullable Object decode(
      EncodedRecord record, Types.NestedField column, Consumer<String> problems) {
    try {
      return fit(column.name(), column.type(), decoder.decode(record).value(), problems);
    } catch (BadRecordException e) {
      problems.accept(e.reason());
      return null;
    }
  }

  private static @Nullable Object fit(
      String name, Type type, @Nullable Object value, Consumer<String> problems) {
    Object fitted =
        value == null || value instanceof InvalidValue
            ? value
            : convert(name, type, value, problems);
    if (fitted instanceof InvalidValue invalid) {
      problems.accept(name + ": " + invalid.reason());
      return null;
    }
    return fitted;
  }

  private static @Nullable Object convert(
      String name, Type type, Object value, Consumer<String> problems) {
    if (type.isPrimitiveType()) {
      return ValueCast.to(type.asPrimitiveType(), value, TimeFormat.AUTO);
    } else if (value instanceof LogicalValue logical) {
      return fit(
          name,
          type,
          isForWritten(type, logical) ? logical.written() : logical.meaning(),
          problems);
    } else if (type instanceof Types.StructType struct && value instanceof StructValue fields) {
      Record row = GenericRecord.create(struct);
      for (int i = 0; i < row.size(); i++) {
        Types.NestedField column = struct.fields().get(i);
        row.set(i, fit(column.name(), column.type(), field(fields, column.name()), problems));
      }
      return row;
    } else if (type instanceof Types.ListType list && value instanceof List<?> elements) {
      List<@Nullable Object> fitted = new ArrayList<>();
      elements.forEach(element -> fitted.add(fit(name, list.elementType(), element, problems)));
      return fitted;
    } else if (type instanceof Types.MapType map
        && (value instanceof StructValue fields ? fields.asMap() : value)
            instanceof Map<?, ?> entries) {
      Map<Object, @Nullable Object> fitted = new LinkedHashMap<>();
      entries.forEach(
          (key, inner) -> {
            Object fittedKey = fit(name, map.keyType(), key, problems);
            if (fittedKey != null) {
              fitted.put(fittedKey, fit(name, map.valueType(), inner, problems));
            }
          });
      return fitted;
    }
    return new InvalidValue("the value does not fit the column");
  }

  /** The other writer may have kept a struct that stands for one value, or a whole envelope. */
  private static boolean isForWritten(Type column, LogicalValue logical) {
    return column instanceof Types.StructType struct
        && logical.written() instanceof StructValue written
        && matches(struct, written) > matches(struct, logical.meaning());
  }

  private static long matches(Types.StructType column, @Nullable Object value) {
    return value instanceof StructValue fields
        ? fields.names().stream().filter(name -> column.caseInsensitiveField(name) != null).count()
        : 0;
  }

  /** Only case is ignored. A path in the config is looser, and lets {@code _} match punctuation. */
  private static @Nullable Object field(StructValue fields, String name) {
    Object exact = fields.get(name);
    for (int i = 0; exact == null && i < fields.size(); i++) {
      if (fields.name(i).equalsIgnoreCase(name) && fields.value(i) != null) {
        return fields.value(i);
      }
    }
    return exact;
  }
}
