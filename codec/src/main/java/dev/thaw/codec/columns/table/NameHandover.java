package dev.thaw.codec.columns.table;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Gives a {@link ColumnReplacement} its name once every row has it, and takes it back after a
 * rollback.
 */
public final class NameHandover {
  private NameHandover() {}

  /** Returns the metadata, for the next snapshot, in which the filled columns have their names. */
  public static TableMetadata give(TableMetadata table, List<ColumnReplacement> filled) {
    Set<Integer> dropped =
        filled.stream()
            .flatMap(replacement -> replacement.drops().stream())
            .filter(id -> !isPinned(table, id))
            .collect(toSet());
    Map<Integer, String> names =
        filled.stream().collect(toMap(ColumnReplacement::column, ColumnReplacement::name));
    return edited(
        table,
        names,
        dropped,
        old -> names.containsKey(old.column()) ? old.named(table.nextSequenceNumber()) : old);
  }

  /**
   * Returns metadata in which no exact decimal drops the column that it replaces, since that column
   * may have numbers that the decimal cannot hold. It is the same instance if nothing changes.
   */
  static TableMetadata keepReplaced(TableMetadata table) {
    Type exact = TypeWidening.EXACT_FRACTION.type();
    List<ColumnReplacement> lossy =
        ColumnChanges.of(table).pending().stream()
            .filter(it -> !it.drops().isEmpty())
            .filter(it -> TypeWidening.leaf(table.schema().findType(it.column())).equals(exact))
            .toList();
    return lossy.isEmpty()
        ? table
        : edited(table, Map.of(), Set.of(), old -> lossy.contains(old) ? old.keepingAll() : old);
  }

  /** Whether a rollback has brought back files from before a column was filled. */
  public static boolean isUndone(TableMetadata table) {
    return !undone(table).isEmpty();
  }

  /** Makes the columns that a rollback has undone pending again, or returns the same instance. */
  public static TableMetadata takeBack(TableMetadata table) {
    Map<Integer, String> names =
        undone(table).stream()
            .collect(toMap(ColumnReplacement::column, it -> it.name() + ColumnNames.PENDING));
    UnaryOperator<ColumnReplacement> pendingAgain =
        old ->
            old.pendingAgain(
                table.schema().findField(old.column()).name(), table.lastSequenceNumber());
    return names.isEmpty()
        ? table
        : edited(
            table,
            names,
            Set.of(),
            old -> names.containsKey(old.column()) ? pendingAgain.apply(old) : old);
  }

  /** Whether the table is partitioned, sorted or identified by the field or by one inside it. */
  static boolean isPinned(TableMetadata table, int id) {
    NestedField field = table.schema().findField(id);
    Set<Integer> pinned = new HashSet<>(table.schema().identifierFieldIds());
    table.specs().forEach(spec -> spec.fields().forEach(it -> pinned.add(it.sourceId())));
    table.sortOrders().forEach(order -> order.fields().forEach(it -> pinned.add(it.sourceId())));
    return field != null && !Collections.disjoint(pinned, OwnedColumn.idsOf(field));
  }

  private static List<ColumnReplacement> undone(TableMetadata table) {
    Snapshot current = table.currentSnapshot();
    return ColumnChanges.of(table).replacements().stream()
        .filter(it -> current != null && it.namedInSequence() > current.sequenceNumber())
        .toList();
  }

  private static TableMetadata edited(
      TableMetadata table,
      Map<Integer, String> names,
      Set<Integer> dropped,
      UnaryOperator<ColumnReplacement> edit) {
    ColumnChanges changes = ColumnChanges.of(table);
    TableMetadata renamed =
        SchemaEvolution.withColumns(table, edited(table.schema().asStruct(), names, dropped));
    return new ColumnChanges(
            changes.firstDroppableId(),
            ColumnChanges.of(renamed).formerSources(),
            changes.replacements().stream().map(edit).toList())
        .storedIn(renamed, ColumnSources.read(renamed));
  }

  private static Type edited(Type type, Map<Integer, String> names, Set<Integer> dropped) {
    // A dropped field lies beside the one that replaces it.
    if (Collections.disjoint(OwnedColumn.idsIn(type), names.keySet())) {
      return type;
    } else if (!type.isStructType()) {
      return SchemaEvolution.withElement(type, element -> edited(element, names, dropped));
    }
    List<NestedField> kept =
        type.asStructType().fields().stream()
            .filter(field -> !dropped.contains(field.fieldId()))
            .toList();
    Set<String> taken =
        kept.stream()
            .map(field -> ColumnNames.folded(field.name()))
            .collect(toCollection(HashSet::new));
    List<NestedField> fields = new ArrayList<>();
    for (NestedField field : kept) {
      String wanted = names.get(field.fieldId());
      // Someone may have added a column of that name with SQL.
      Predicate<String> take = it -> it.equals(field.name()) || taken.add(ColumnNames.folded(it));
      String name = wanted == null ? field.name() : ColumnNames.firstFree(wanted, take);
      Type inner = edited(field.type(), names, dropped);
      fields.add(NestedField.from(field).withName(name).ofType(inner).build());
    }
    return Types.StructType.of(fields);
  }
}
