package dev.thaw.codec.mapping;

import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.json.Inference;
import dev.thaw.codec.mapping.FieldPath.Root;
import dev.thaw.codec.table.ColumnNames;
import dev.thaw.codec.table.Need;
import dev.thaw.codec.value.Logical;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Says which columns a topic's keys, or its values, make. */
public final class Selection {
  private final String wholeColumn;
  private final boolean spreadsFields;
  private final boolean keepsOwnColumns;

  /** The mapped columns that read from it and have no declared type. */
  private final List<MappedColumn> untyped;

  /** The top-level fields that a mapped column renames, or whose name one has. */
  private final Set<Object> replaced = new HashSet<>();

  public Selection(Root root, PayloadSettings settings, List<MappedColumn> columns) {
    List<MappedColumn> mapped =
        columns.stream().filter(column -> column.from().root() == root).toList();
    wholeColumn = root == Root.KEY ? ColumnNames.KEY : ColumnNames.VALUE;
    spreadsFields = root == Root.VALUE;
    keepsOwnColumns = mapped.isEmpty() || settings.otherFields().orElse(false);
    untyped = mapped.stream().filter(column -> column.type().isEmpty()).toList();
    columns.forEach(column -> replaced.add(column.name()));
    mapped.stream()
        .map(column -> column.from().steps())
        .filter(steps -> steps.size() == 1)
        .forEach(replaced::addAll);
  }

  /** The columns for a schema's shape. */
  public List<Need> needs(Shape shape) {
    if (shape instanceof Shape.LogicalOf logical) {
      return needs(logical.meaning());
    }
    List<Need> needs = new ArrayList<>();
    BiConsumer<String, Shape> add =
        (source, inner) -> needs.add(new Need(source, inner, Need.Origin.WRITER));
    untyped.forEach(column -> add.accept(column.name(), column.from().shapeIn(shape)));
    if (keepsOwnColumns && spreadsFields && shape instanceof Shape.StructOf struct) {
      struct
          .fields()
          .forEach(
              (name, inner) -> {
                if (!replaced.contains(name)) {
                  add.accept(ColumnNames.sourceOf(name), inner);
                }
              });
    } else if (keepsOwnColumns) {
      add.accept(wholeColumn, shape);
    }
    return needs;
  }

  /** The columns for one value that has no schema. */
  public List<Need> inferredNeeds(@Nullable Object value) {
    List<Need> needs = new ArrayList<>();
    BiConsumer<String, @Nullable Object> add =
        (source, inner) -> needs.add(new Need(source, Inference.of(inner), Need.Origin.INFERRED));
    mappedValues(value, add);
    // One dictionary at the top would use up the table's room for columns.
    if (!(spreadsFields
        && value instanceof Struct struct
        && struct.size() > Inference.MAX_FIELDS)) {
      ownValues(value, add);
    }
    return needs;
  }

  /** Gives each source and its value. */
  public void values(@Nullable Object value, BiConsumer<String, @Nullable Object> row) {
    if (value instanceof Logical logical) {
      values(logical.meaning(), row);
      return;
    }
    mappedValues(value, row);
    ownValues(value, row);
  }

  private void mappedValues(@Nullable Object value, BiConsumer<String, @Nullable Object> row) {
    for (MappedColumn column : untyped) {
      row.accept(column.name(), column.from().valueIn(value));
    }
  }

  private void ownValues(@Nullable Object value, BiConsumer<String, @Nullable Object> row) {
    if (keepsOwnColumns && spreadsFields && value instanceof Struct struct) {
      for (int i = 0; i < struct.size(); i++) {
        if (!replaced.contains(struct.name(i))) {
          row.accept(ColumnNames.sourceOf(struct.name(i)), struct.value(i));
        }
      }
    } else if (keepsOwnColumns) {
      row.accept(wholeColumn, value);
    }
  }
}
