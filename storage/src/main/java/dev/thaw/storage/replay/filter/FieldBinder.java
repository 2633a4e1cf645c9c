package dev.thaw.storage.replay.filter;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.codec.columns.table.NameHandover;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.condition.Literal;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TypedPayload;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Finds a condition's fields among a table's columns and a record's parts. It does no I/O. */
final class FieldBinder {
  private final FilterSettings settings;
  private final Optional<SourceTable> table;
  private final SourceTable.Kind kind;

  /** The columns that a condition may name, under the names that they have or are about to get. */
  private final Schema columns;

  /** The fields that a table's files have filled. */
  private final Set<Integer> filled;

  /** {@code scratch} is the archive, or a new one, with the columns that the config gives it. */
  FieldBinder(
      FilterSettings settings,
      Optional<SourceTable> table,
      TableMetadata scratch,
      OwnedColumns owned) {
    this.settings = settings;
    this.table = table;
    this.kind = table.map(SourceTable::kind).orElse(SourceTable.Kind.ARCHIVE);
    this.filled =
        new HashSet<>(table.map(found -> found.schema().idToName().keySet()).orElse(Set.of()));
    if (kind == SourceTable.Kind.ARCHIVE) {
      List<ColumnReplacement> pending = ColumnChanges.of(scratch).pending();
      this.columns =
          new Schema(
              NameHandover.give(scratch, pending).schema().columns().stream()
                  .filter(column -> owned.schema().findField(column.fieldId()) != null)
                  .toList());
      pending.forEach(replacement -> filled.remove(replacement.column()));
    } else if (kind == SourceTable.Kind.FOREIGN) {
      TableLayout layout = table.orElseThrow().layout();
      this.columns =
          TypeUtil.select(
              table.orElseThrow().schema(),
              Stream.concat(layout.typedKey().stream(), layout.typedValue().stream())
                  .flatMap(payload -> payload.fieldIds().stream())
                  .collect(toSet()));
    } else {
      this.columns = table.orElseThrow().schema();
    }
  }

  /** Lists what a condition may name, for a message about a mistyped name. */
  List<String> names() {
    return Stream.concat(
            columns.idToName().values().stream(),
            Arrays.stream(RecordPart.values()).map(RecordPart::column))
        .sorted()
        .toList();
  }

  BoundField bind(FieldName field) {
    Optional<RecordPart> part = RecordPart.of(field);
    if (part.isPresent()) {
      return new BoundField.Part(part.get(), table.flatMap(part.get()::storedIn));
    }
    Optional<String> header = RecordPart.header(field);
    Optional<BoundField.Column> column = column(field);
    if (header.isPresent()
        && (column.isEmpty() || field.steps().get(0).equalsIgnoreCase(ThawLayout.HEADERS))) {
      return new BoundField.Header(header.get());
    } else if (kind == SourceTable.Kind.ARCHIVE
        && field.toString().equalsIgnoreCase(ThawLayout.ERROR)) {
      return new BoundField.DecodeError(column.flatMap(BoundField::stored));
    } else if (column.isPresent()) {
      return column.get();
    } else if (kind == SourceTable.Kind.TABLE_TOPIC) {
      throw field.error(unknown(field, names()));
    }
    boolean isTime =
        settings.where().tests().stream()
            .filter(test -> test.field().equals(field))
            .map(test -> test.test().literals())
            .anyMatch(
                literals -> !literals.isEmpty() && literals.stream().allMatch(Literal::canBeTime));
    return new BoundField.Untyped(pathInRecord(field.steps()), isTime);
  }

  static String unknown(FieldName field, Collection<String> known) {
    return "there is no column %s. The nearest is %s"
        .formatted(field, NearestWord.of(field.toString(), known));
  }

  /** Whether the config may have added the column after rows were archived that have its field. */
  boolean mayBeAddedLater(BoundField.Column column) {
    // With mapped columns, the value's other fields may have had none for a time.
    return column.path().root() != FieldPath.Root.VALUE
        || topName(column.fieldId()).equals(ColumnNames.VALUE)
        || settings.formats().columns().stream().anyMatch(mapped -> !mapped.isInPlace());
  }

  /**
   * Lists the primitive columns outside lists and maps that files have, with where records have
   * them.
   */
  Map<Integer, FieldPath> storedLeaves() {
    Map<Integer, FieldPath> paths = new HashMap<>();
    for (Types.NestedField top : columns.columns()) {
      FieldPath path = pathInRecord(List.of(top.name()));
      leavesOf(top)
          .filter(id -> filled.contains(id) && !top.name().equals(ThawLayout.ERROR))
          .forEach(id -> paths.put(id, path));
    }
    return paths;
  }

  private static Stream<Integer> leavesOf(Types.NestedField field) {
    return field.type() instanceof Types.StructType struct
        ? struct.fields().stream().flatMap(FieldBinder::leavesOf)
        : Stream.of(field.fieldId()).filter(id -> field.type().isPrimitiveType());
  }

  private Optional<BoundField.Column> column(FieldName field) {
    List<String> steps = field.steps();
    Type type = columns.asStruct();
    int id = TableLayout.ABSENT;
    int firstKey = steps.size();
    for (int i = 0; i < steps.size(); i++) {
      if (type instanceof Types.MapType map) {
        firstKey = Math.min(firstKey, i);
        type = map.valueType();
      } else if (type instanceof Types.StructType struct
          && struct.caseInsensitiveField(steps.get(i)) != null) {
        Types.NestedField found =
            requireNonNullElse(
                struct.field(steps.get(i)), struct.caseInsensitiveField(steps.get(i)));
        id = i < firstKey ? found.fieldId() : id;
        type = found.type();
      } else if (type.isListType()) {
        throw field.error(
            "%s lies inside a list, which a condition cannot search".formatted(field));
      } else {
        return Optional.empty();
      }
    }
    List<String> below = steps.subList(firstKey, steps.size());
    Optional<StoredColumn> stored =
        below.isEmpty() && type.isPrimitiveType() && filled.contains(id)
            ? Optional.of(new StoredColumn(id, type, false))
            : Optional.empty();
    return Optional.of(
        new BoundField.Column(
            id,
            below,
            type,
            stored,
            kind == SourceTable.Kind.FOREIGN && mapped(steps.get(0)).isEmpty()
                ? pathOfForeign(id, steps)
                : pathInRecord(steps)));
  }

  private FieldPath pathOfForeign(int id, List<String> steps) {
    TableLayout layout = table.orElseThrow().layout();
    boolean isKey =
        layout
            .typedKey()
            .filter(
                key -> TypeUtil.select(columns, Set.copyOf(key.fieldIds())).findField(id) != null)
            .isPresent();
    int whole =
        (isKey ? layout.typedKey() : layout.typedValue())
            .map(TypedPayload::column)
            .orElse(TableLayout.ABSENT);
    int depth = 0;
    Map<Integer, Integer> parents = TypeUtil.indexParents(columns.asStruct());
    for (Integer at = whole; at != null && whole != TableLayout.ABSENT; at = parents.get(at)) {
      depth++;
    }
    return path(
        isKey ? FieldPath.Root.KEY : FieldPath.Root.VALUE,
        List.of(),
        steps.subList(Math.min(depth, steps.size()), steps.size()));
  }

  private FieldPath pathInRecord(List<String> steps) {
    String top = steps.get(0);
    List<String> rest = steps.subList(1, steps.size());
    Optional<MappedColumn> mapped = mapped(top);
    if (mapped.isPresent()) {
      return path(mapped.get().from().root(), mapped.get().from().steps(), rest);
    } else if (top.equalsIgnoreCase(ColumnNames.KEY)) {
      return path(FieldPath.Root.KEY, List.of(), rest);
    }
    return path(
        FieldPath.Root.VALUE,
        top.equalsIgnoreCase(ColumnNames.VALUE)
            ? List.of()
            : List.of(ColumnNames.fieldOf(top).orElse(top)),
        rest);
  }

  private Optional<MappedColumn> mapped(String name) {
    return settings.formats().columns().stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .findFirst();
  }

  private String topName(int id) {
    return columns.columns().stream()
        .filter(top -> TypeUtil.indexById(Types.StructType.of(top)).containsKey(id))
        .findFirst()
        .orElseThrow()
        .name();
  }

  private static FieldPath path(FieldPath.Root root, List<?> first, List<String> rest) {
    return new FieldPath(root, Stream.<Object>concat(first.stream(), rest.stream()).toList());
  }
}
