package dev.thaw.codec.columns.table;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The table property that lists the typed fields, at any depth, each with its source. The keys are
 * field ids, so a field stays filled when someone renames it.
 */
public final class ColumnSources {
  public static final String PROPERTY = "thaw.column-sources";

  private static final Logger LOG = LoggerFactory.getLogger(ColumnSources.class);

  private ColumnSources() {}

  /** Reads the property, without the fields that were dropped or made unfit to write. */
  static Map<Integer, String> read(TableMetadata table) {
    Map<Integer, String> sources = parse(table.property(PROPERTY, "{}"));
    Schema schema = table.schema();
    sources.keySet().removeIf(id -> !isWritable(schema, id));
    return sources;
  }

  static boolean isWritable(Schema schema, int id) {
    return schema.findField(id) != null && isWritable(schema.findField(id));
  }

  /** Whether Parquet takes a null for the field and for anything inside it. */
  static boolean isWritable(Types.NestedField field) {
    Type type = field.type();
    if (field.isRequired() || !type.isNestedType()) {
      // A variant is neither nested nor primitive, and is never filled.
      return field.isOptional() && type.isPrimitiveType();
    } else if (type.isMapType()) {
      return type.asMapType().keyType().isPrimitiveType()
          && isWritable(type.asMapType().fields().get(1));
    }
    List<Types.NestedField> inner = type.asNestedType().fields();
    return !inner.isEmpty() && inner.stream().allMatch(ColumnSources::isWritable);
  }

  private static Map<Integer, String> parse(String json) {
    Map<Integer, String> sources = new TreeMap<>();
    try {
      Map<Integer, String> parsed = JsonUtil.mapper().readValue(json, new TypeReference<>() {});
      Optional.ofNullable(parsed).ifPresent(sources::putAll);
      sources.values().removeIf(Objects::isNull);
    } catch (JsonProcessingException e) {
      LOG.warn("The table property {} is damaged. Columns are matched by name again", PROPERTY);
    }
    return sources;
  }
}
