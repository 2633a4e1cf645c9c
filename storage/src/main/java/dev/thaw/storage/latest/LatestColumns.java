package dev.thaw.storage.latest;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The columns of a table of latest rows, which follow from its archive's. Each keeps its field id,
 * plus {@link LatestLayout#ID_SHIFT}, so the table evolves as the archive does. If the archive
 * holds Debezium's events, the fields of {@code after} move to the top, or those of its document,
 * and the envelope goes.
 */
public final class LatestColumns {
  private static final Set<String> ENVELOPE =
      Set.of(
          "op", "before", "source", "transaction", "ts_ms", "ts_us", "ts_ns", "updateDescription");

  private final Table archive;
  private final Schema source;
  private final Schema schema;
  private final boolean hasEvents;
  private final Set<Integer> lifted = new HashSet<>();

  /** {@code source} is the archive's schema, or that of its {@code merged} view. */
  public LatestColumns(Table archive, Schema source, ColumnSettings formats) {
    this.archive = archive;
    this.source = source;
    hasEvents = source.findField("op") != null && source.findField("source.connector") != null;
    TableLayout layout = ThawLayout.bind(archive);
    Set<Integer> ofRecord = new HashSet<>(List.of(layout.form(), layout.formChoices()));
    ThawLayout.SCHEMA.columns().forEach(column -> ofRecord.add(sourceId(column.name())));
    List<NestedField> typed =
        source.columns().stream()
            .filter(column -> !ofRecord.contains(column.fieldId()))
            .filter(column -> !(hasEvents && ENVELOPE.contains(column.name())))
            .toList();
    List<Integer> kept = new ArrayList<>(List.of(layout.key()));
    if (!formats.value().isTyped()) {
      kept.add(layout.value());
    }
    if (!hasEvents) {
      kept.add(layout.headers());
    }
    kept.addAll(List.of(layout.partition(), layout.offset(), sourceId(ThawLayout.TIMESTAMP)));
    // The users' columns come first.
    List<NestedField> columns = new ArrayList<>(hasEvents ? withRowAtTop(typed, formats) : typed);
    columns.sort(comparing(column -> column.name().startsWith("kafka_")));
    kept.forEach(id -> columns.add(source.findField(id)));
    Schema shifted =
        new Schema(
            TypeUtil.assignIds(Types.StructType.of(columns), id -> id + LatestLayout.ID_SHIFT)
                .asStructType()
                .fields());
    schema = TypeUtil.join(shifted, new Schema(LatestLayout.CHANGED_AT, LatestLayout.KEY_ID));
  }

  public Schema schema() {
    return schema;
  }

  /**
   * Whether the table's rows can stay under this schema. They lack a column that has taken the name
   * of another, or that has come back.
   */
  boolean continues(TableMetadata table) {
    Schema before = table.schema();
    return TypeUtil.indexByName(schema.asStruct()).entrySet().stream()
        .allMatch(
            field -> {
              int id = field.getValue();
              NestedField namesake = before.findField(field.getKey());
              return namesake == null
                  ? before.findField(id) != null || id > table.lastColumnId()
                  : namesake.fieldId() == id;
            });
  }

  boolean hasEvents() {
    return hasEvents;
  }

  Schema source() {
    return source;
  }

  /** The archive's id of one of the columns that every archive has. */
  int sourceId(String column) {
    return ThawLayout.fieldId(archive, column);
  }

  /** The id in the latest rows of one of the columns that every archive has. */
  int id(String column) {
    return sourceId(column) + LatestLayout.ID_SHIFT;
  }

  /** The ids, in the latest rows, of all fields that were inside {@code after}. */
  Set<Integer> lifted() {
    return lifted;
  }

  /** The archive's fields that these columns of the latest rows come from. */
  Schema sourceOf(List<NestedField> columns) {
    return TypeUtil.select(
        source,
        columns.stream()
            .map(column -> column.fieldId() - LatestLayout.ID_SHIFT)
            .filter(id -> id > 0)
            .collect(toSet()));
  }

  /** A column that the config declares hides the field of the same name, which it usually types. */
  private List<NestedField> withRowAtTop(List<NestedField> typed, ColumnSettings formats) {
    NestedField document = source.asStruct().field(ColumnNames.DOCUMENT);
    NestedField after = document != null ? document : source.asStruct().field("after");
    if (after == null || !after.type().isStructType()) {
      return typed;
    }
    List<NestedField> others = new ArrayList<>(typed);
    others.remove(after);
    Map<String, NestedField> declared = new HashMap<>();
    formats.columns().stream()
        .flatMap(column -> Stream.ofNullable(source.asStruct().field(column.name())))
        .forEach(column -> declared.put(ColumnNames.folded(column.name()), column));
    List<NestedField> columns = new ArrayList<>();
    for (NestedField field : after.type().asStructType().fields()) {
      String name = ColumnNames.firstChoice(field.name(), true);
      NestedField inItsPlace = declared.get(ColumnNames.folded(name));
      if (inItsPlace != null && others.remove(inItsPlace)) {
        columns.add(inItsPlace);
      } else {
        columns.add(NestedField.from(field).withName(name).asOptional().build());
        TypeUtil.indexById(Types.StructType.of(field))
            .keySet()
            .forEach(id -> lifted.add(id + LatestLayout.ID_SHIFT));
      }
    }
    columns.addAll(others);
    Set<String> taken = new HashSet<>();
    columns.replaceAll(
        column ->
            NestedField.from(column)
                .withName(
                    ColumnNames.firstFree(column.name(), it -> taken.add(ColumnNames.folded(it))))
                .build());
    return columns;
  }
}
