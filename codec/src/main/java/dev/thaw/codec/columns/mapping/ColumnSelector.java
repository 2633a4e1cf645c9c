package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.columns.table.FieldLimits;
import dev.thaw.codec.columns.table.RequiredColumn;
import dev.thaw.codec.columns.table.TypedTable;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the columns that a topic's keys, or its values, fill, other than {@link DeclaredColumns}.
 * It applies the same choice to a schema's shape, to find the required columns, and to each
 * record's values. It is for one thread, and only reads the table.
 */
public final class ColumnSelector {
  private static final List<String> ENVELOPE = List.of("schema", "payload");

  private final TypedTable table;
  private final String wholeColumn;
  private final boolean spreadsFields;
  private final boolean isJson;

  /** Whether fields that the config does not name get columns. If absent, the table decides. */
  private final Optional<Boolean> otherFields;

  /** The mapped columns that read from this key or value and have no declared type. */
  private final List<MappedColumn> untyped;

  private final NestedTypes nested = new NestedTypes();
  private final EmbeddedJson embedded = new EmbeddedJson();

  /** The names of all mapped columns. A field with such a name gets no column of its own. */
  private final Set<String> taken = new HashSet<>();

  /** The top-level fields that a mapped column reads. */
  private final Set<String> renamed = new HashSet<>();

  public ColumnSelector(
      Root root, PayloadSettings settings, List<MappedColumn> columns, TypedTable table) {
    this.table = table;
    wholeColumn = root == Root.KEY ? ColumnNames.KEY : ColumnNames.VALUE;
    spreadsFields = root == Root.VALUE;
    isJson = settings.format() == PayloadFormat.JSON;
    List<MappedColumn> own =
        columns.stream().filter(column -> column.from().root() == root).toList();
    List<MappedColumn> mapped = own.stream().filter(column -> !column.isInPlace()).toList();
    own.stream().filter(MappedColumn::isInPlace).forEach(nested::add);
    otherFields =
        own.isEmpty()
            ? Optional.of(true)
            : settings.otherFields().or(() -> Optional.of(true).filter(unused -> mapped.isEmpty()));
    untyped = mapped.stream().filter(column -> column.type().isEmpty()).toList();
    columns.forEach(column -> taken.add(column.name()));
    mapped.stream()
        .map(column -> column.from().steps())
        .filter(steps -> steps.size() == 1)
        .forEach(steps -> renamed.add(steps.get(0).toString()));
  }

  public Optional<Boolean> otherFields() {
    return otherFields;
  }

  /** Returns the columns that a schema's shape requires. */
  public List<RequiredColumn> requiredColumns(ValueShape whole) {
    List<RequiredColumn> required = new ArrayList<>();
    ValueShape shape =
        whole instanceof ValueShape.LogicalOf envelope && isJson
            ? keepsWholeEnvelope() ? ValueShape.NOTHING : envelope.meaning()
            : whole;
    untyped.forEach(
        column -> required.add(new RequiredColumn(column.name(), column.from().shapeIn(shape))));
    if (spreadsFields && nested.apply(shape) instanceof ValueShape.StructOf struct) {
      for (Map.Entry<String, ValueShape> field : struct.fields().entrySet()) {
        if (hasColumn(field.getKey(), struct.fields()::containsKey)) {
          required.add(new RequiredColumn(ColumnNames.sourceOf(field.getKey()), field.getValue()));
        }
      }
    } else if (fills(wholeColumn)) {
      required.add(new RequiredColumn(wholeColumn, shape));
    }
    return required;
  }

  /** Returns the table's columns that hold fields which are typed in place, with those types. */
  public Stream<RequiredColumn> requiredNestedColumns() {
    return nested.apply(table.columns().shape()) instanceof ValueShape.StructOf struct
        ? struct.fields().entrySet().stream()
            .filter(field -> nested.reaches(field.getKey()))
            .map(field -> new RequiredColumn(field.getKey(), field.getValue()))
        : Stream.empty();
  }

  public void values(DecodedValue decoded, SourceValues row) {
    Object whole = decoded.value();
    if (!isJson || !(whole instanceof LogicalValue envelope)) {
      values(whole, isJson, row);
      return;
    }
    if (keepsWholeEnvelope()) {
      values(envelope.written(), true, row);
      return;
    }
    values(envelope.meaning(), false, row);
    // A table or a config may be from before the envelope was recognised.
    for (MappedColumn column : untyped) {
      if (column.from().startsAtEnvelope(envelope)) {
        row.put(column.name(), column.from().valueIn(envelope.written(), embedded), true);
      }
    }
    if (spreadsFields
        && otherFields.orElse(true)
        && table.columns().has("schema", "type")
        && table.columns().has("payload")
        && nested.apply(envelope.written(), envelope) instanceof StructValue written) {
      for (String name : ENVELOPE) {
        if (!taken.contains(name)) {
          row.put(name, written.get(name), true);
        }
      }
    }
  }

  private void values(@Nullable Object value, boolean isInferred, SourceValues row) {
    for (MappedColumn column : untyped) {
      row.put(column.name(), column.from().valueIn(value, embedded), isInferred);
    }
    if (spreadsFields && nested.apply(value, value) instanceof StructValue struct) {
      // An object with very many keys would use up the table's room for columns.
      boolean mayInfer = isInferred && struct.size() <= FieldLimits.MAX_KEYS;
      Predicate<String> hasField = name -> struct.get(name) != null;
      for (int i = 0; i < struct.size(); i++) {
        if (hasColumn(struct.name(i), hasField)) {
          String source = ColumnNames.sourceOf(struct.name(i));
          row.put(source, struct.value(i), mayInfer || (isInferred && table.columns().has(source)));
        }
      }
    } else if (fills(wholeColumn)) {
      row.put(wholeColumn, value, isInferred);
    }
  }

  /** The key's one column cannot have both forms, so it keeps the one that it has. */
  private boolean keepsWholeEnvelope() {
    return !spreadsFields
        && ENVELOPE.stream().allMatch(name -> table.columns().has(wholeColumn, name));
  }

  /** {@code hasField} tells which other fields the value has. */
  private boolean hasColumn(String field, Predicate<String> hasField) {
    if (taken.isEmpty()) {
      return true;
    } else if (taken.contains(field)) {
      return false;
    } else if ((otherFields.orElse(true) && table.columns().has(ColumnNames.sourceOf(field)))
        || nested.reaches(field)) {
      return true;
    }
    return addsColumns()
        && renamed.stream()
            .noneMatch(
                name ->
                    name.equals(field)
                        || (ColumnNames.isSpelledAlike(field, name) && !hasField.test(name)));
  }

  /** A column that the table has stays filled, unless the config says that it should not. */
  private boolean fills(String source) {
    return addsColumns() || (otherFields.isEmpty() && table.columns().has(source));
  }

  private boolean addsColumns() {
    return otherFields.orElseGet(() -> spreadsFields && table.hasOtherFields());
  }
}
