package dev.thaw.codec.columns.table;

import dev.thaw.codec.connect.UnavailableValues;
import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * Puts one record's values into their columns. Each record gets a new instance, on one thread.
 *
 * <p>It never changes the table, and never fails for a value that no column holds. It leaves that
 * value out and says why in {@link #problems}. If {@link #lacksColumn} is true, the caller evolves
 * the schema and fills a new row. This code runs for every field of every record.
 */
public final class RowFiller {
  private static final int MAX_NOTES = 5;
  private static final String MISFIT = "the value does not fit the column";

  private final OwnedColumn top;
  private final Record record;
  private final DecodeBudget budget = new DecodeBudget();
  private final List<String> notes = new ArrayList<>();
  private boolean lacksColumn;
  private int undeclared;
  private boolean hasUnfitNumber;

  private ValueFit fits = ValueFit.WITH_SCHEMA;

  /** Whether the field being filled has been replaced. A value that it cannot hold is no error. */
  private boolean isFormer;

  RowFiller(OwnedColumn top) {
    this.top = top;
    record = top.newRecord();
  }

  /**
   * Fills the column of a {@link RequiredColumn}'s source.
   *
   * @throws BadRecordException if the row would be too large
   */
  public void put(String source, @Nullable Object value, boolean isInferred) {
    fits = isInferred ? ValueFit.INFERRED : ValueFit.WITH_SCHEMA;
    put(top, record, source, value);
  }

  /** Whether a value without a schema was left out that a new column could hold. */
  public boolean lacksColumn() {
    return lacksColumn;
  }

  /**
   * Returns the lowest id of a pending {@link ColumnReplacement} whose type was declared, and that
   * was given a value without that declaration.
   */
  public OptionalInt undeclared() {
    return undeclared == 0 ? OptionalInt.empty() : OptionalInt.of(undeclared);
  }

  /** Whether a number was left out that no type holds together with the field's others. */
  public boolean hasUnfitNumber() {
    return hasUnfitNumber;
  }

  /** Says why values were left out. The text names columns, and never quotes the data. */
  public Optional<String> problems() {
    return notes.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", notes));
  }

  public Record record() {
    return record;
  }

  private void put(OwnedColumn struct, Record target, String source, @Nullable Object value) {
    if (value == null) {
      return;
    }
    OwnedColumn.Targets targets = struct.targetsOf(source);
    if (!targets.former().isEmpty()) {
      boolean wasFormer = isFormer;
      isFormer = true;
      putFirst(targets.former(), target, asFound(value));
      isFormer = wasFormer;
    }
    List<OwnedColumn> columns = targets.current();
    boolean hasChoice = fits.isInferred() && columns.size() > 1;
    if (hasChoice && value instanceof StructValue object && putBoth(columns, target, object)) {
      return;
    }
    if (!putFirst(hasChoice ? candidates(columns, value) : columns, target, value)
        && !ValueKind.isBlank(value)) {
      leaveOut(struct, source, value);
    }
  }

  private static Object asFound(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(element -> element == null ? null : asFound(element)).toList();
    }
    return value instanceof DeclaredValue declared ? declared.found() : value;
  }

  /** Fills a struct and the map beside it. Returns false unless the source has such a pair. */
  private boolean putBoth(List<OwnedColumn> columns, Record target, StructValue object) {
    List<OwnedColumn> alike = ofKind(columns, object);
    if (alike.size() < 2 || !alike.get(0).type.isStructType() || !alike.get(1).type.isMapType()) {
      return false;
    }
    OwnedColumn struct = alike.get(0);
    Record known = struct.newRecord();
    for (int i = 0; i < object.size(); i++) {
      if (!struct.targetsOf(object.name(i)).current().isEmpty()) {
        put(struct, known, object.name(i), object.value(i));
      }
    }
    target.set(struct.position, known);
    if (!putFirst(alike.subList(1, 2), target, object)) {
      note(alike.get(1), MISFIT);
      lacksColumn = true;
    }
    return true;
  }

  private void leaveOut(OwnedColumn struct, String source, Object value) {
    List<OwnedColumn> columns = struct.targetsOf(source).current();
    boolean isDeclared = ShapeInference.declaredOf(value).isPresent();
    boolean canWiden = !isDeclared && !ofKind(columns, value).isEmpty();
    ColumnReplacement replacement = columns.isEmpty() ? null : columns.get(0).replacement;
    if (replacement != null
        && replacement.isDeclared()
        && !isDeclared
        && !(fits.isInferred() && canWiden)) {
      if (!replacement.pending()) {
        note(columns.get(0), "its type was declared, and the config no longer has that");
      } else if (undeclared == 0 || replacement.column() < undeclared) {
        undeclared = replacement.column();
      }
      return;
    } else if (!columns.isEmpty()) {
      note(columns.get(0), MISFIT);
    } else if (!isFormer) {
      note(struct, value instanceof InvalidValue bad ? bad.reason() : "a field has no column");
    }
    boolean canAdd =
        isDeclared
            ? columns.isEmpty()
            : struct.hasRoom && source.length() <= FieldLimits.MAX_NAME_LENGTH;
    lacksColumn |=
        fits.isInferred() && !isFormer && !(value instanceof InvalidValue) && (canAdd || canWiden);
  }

  /** A number must not slip into a column of text while the column of numbers can be widened. */
  private static List<OwnedColumn> candidates(List<OwnedColumn> columns, Object value) {
    List<OwnedColumn> alike = ofKind(columns, value);
    return !alike.isEmpty() && TypeWidening.leaf(alike.get(0).type).isPrimitiveType()
        ? alike
        : columns;
  }

  private static List<OwnedColumn> ofKind(List<OwnedColumn> columns, Object value) {
    ValueKind kind = ValueKind.ofValue(value);
    return columns.stream().filter(column -> ValueKind.ofColumn(column.type) == kind).toList();
  }

  private boolean putFirst(List<OwnedColumn> columns, Record target, Object value) {
    return putFirst(columns, target, value, ValueFit.Degree.EXACT)
        || putFirst(columns, target, value, ValueFit.Degree.CONVERTED)
        || (fits.isInferred()
            && !isFormer
            && putFirst(ofKind(columns, value), target, value, ValueFit.Degree.PARTLY));
  }

  private boolean putFirst(
      List<OwnedColumn> columns, Record target, Object value, ValueFit.Degree degree) {
    for (int i = 0; i < columns.size(); i++) {
      OwnedColumn column = columns.get(i);
      Object plain = fits.formFor(column, value);
      Object fitted;
      if (plain == null) {
        return true;
      } else if (column.type.isPrimitiveType()) {
        fitted = fits.scalar(column, plain, degree);
      } else {
        fitted = fits.takes(column, plain, degree) ? nested(column, plain) : null;
      }
      if (fitted != null) {
        target.set(column.position, valid(column, fitted));
        return true;
      }
    }
    return false;
  }

  private @Nullable Object element(OwnedColumn column, @Nullable Object any) {
    Object value = fits.formFor(column, any);
    if (value == null) {
      return null;
    }
    Object fitted =
        column.type.isPrimitiveType()
            ? fits.scalar(column, value, ValueFit.Degree.PARTLY)
            : fits.isInferred() && ValueFit.isOfOtherKind(column, value)
                ? null
                : nested(column, value);
    return valid(
        column,
        fitted == null && !ValueKind.isBlank(value)
            ? new InvalidValue("an element is of another kind than the others")
            : fitted);
  }

  private Object nested(OwnedColumn column, Object value) {
    if (value instanceof InvalidValue) {
      return value;
    } else if (value instanceof List<?> list) {
      budget.spend((long) list.size() * column.leaves);
      List<@Nullable Object> elements = new ArrayList<>(list.size());
      list.forEach(inner -> elements.add(element(column.element(), inner)));
      return elements;
    } else if (column.type.isStructType()) {
      StructValue struct = (StructValue) value;
      Record inner = column.newRecord();
      for (int i = 0; i < struct.size(); i++) {
        put(column, inner, struct.name(i), struct.value(i));
      }
      return inner;
    }
    Map<?, ?> map = (Map<?, ?>) fits.entries(value);
    budget.spend((long) map.size() * column.leaves);
    Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
    map.forEach(
        (key, inner) -> entries.put(ValueFit.key(column, key), element(column.element(), inner)));
    return entries;
  }

  private @Nullable Object valid(OwnedColumn column, @Nullable Object fitted) {
    if (!(fitted instanceof InvalidValue invalid)) {
      return fitted;
    }
    if (!isFormer) {
      note(column, invalid.reason());
      hasUnfitNumber |= invalid.equals(ValueFit.UNFIT_NUMBER);
    }
    return null;
  }

  private void note(OwnedColumn column, String reason) {
    String note = column.name.isEmpty() ? reason : column.name + ": " + reason;
    // The latest rows need to know every value that Debezium left out.
    boolean hasRoom =
        notes.size() < MAX_NOTES || reason.equals(UnavailableValues.UNAVAILABLE.reason());
    if (hasRoom && !notes.contains(note)) {
      notes.add(note);
    }
  }
}
