package dev.thaw.codec.columns.table;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.JsonUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The table property that says which typed fields have replaced others. docs/format.md describes
 * it.
 *
 * @param firstDroppableId the lowest id of a field that may be dropped or turned into a map. Fields
 *     with lower ids are from release 0.1.0, and stay
 * @param formerSources by id, the source of each field that has been replaced and is still there
 */
public record ColumnChanges(
    int firstDroppableId,
    Map<Integer, String> formerSources,
    List<ColumnReplacement> replacements) {
  public static final String PROPERTY = "thaw.column-changes";

  private static final Logger LOG = LoggerFactory.getLogger(ColumnChanges.class);

  /** Reads the property, and leaves out the fields that are no longer in the table. */
  public static ColumnChanges of(TableMetadata table) {
    String json = table.properties().get(PROPERTY);
    try {
      if (json != null && json.startsWith("{")) {
        ColumnChanges stored =
            JsonUtil.mapper()
                .readerFor(ColumnChanges.class)
                .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                .readValue(json);
        Map<Integer, String> formerSources = new TreeMap<>(stored.formerSources);
        formerSources.keySet().removeIf(id -> !ColumnSources.isWritable(table.schema(), id));
        List<ColumnReplacement> replacements =
            stored.replacements.stream()
                .filter(it -> ColumnSources.isWritable(table.schema(), it.column()))
                .toList();
        return new ColumnChanges(stored.firstDroppableId, formerSources, replacements);
      }
    } catch (JsonProcessingException e) {
      LOG.warn("The table property {} is damaged, and is ignored", PROPERTY);
    }
    return new ColumnChanges(table.lastColumnId() + 1, Map.of(), List.of());
  }

  public List<ColumnReplacement> pending() {
    return replacements.stream().filter(ColumnReplacement::pending).toList();
  }

  /** The id of the newest replacement, or 0. Rows that are typed now fill all up to this id. */
  public int newestColumn() {
    return replacements.stream().mapToInt(ColumnReplacement::column).max().orElse(0);
  }

  /** Returns a new map of the replacements, by field id. */
  Map<Integer, ColumnReplacement> byColumn() {
    Map<Integer, ColumnReplacement> byColumn = new TreeMap<>();
    replacements.forEach(replacement -> byColumn.put(replacement.column(), replacement));
    return byColumn;
  }

  /** Returns the metadata with this property and {@link ColumnSources}, which change together. */
  TableMetadata storedIn(TableMetadata table, Map<Integer, String> sources) {
    Map<String, String> properties =
        Map.of(ColumnSources.PROPERTY, toJson(sources), PROPERTY, toJson(this));
    return TableMetadata.buildFrom(table).setProperties(properties).build();
  }

  private static String toJson(Object json) {
    try {
      // Half a surrogate pair in a name would not survive UTF-8.
      return JsonUtil.mapper()
          .writer()
          .with(JsonWriteFeature.ESCAPE_NON_ASCII)
          .writeValueAsString(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
