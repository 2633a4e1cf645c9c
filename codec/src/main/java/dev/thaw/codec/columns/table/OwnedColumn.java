package dev.thaw.codec.columns.table;

import static java.util.Comparator.comparing;

import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A typed field of the table, with all that {@link RowFiller} needs worked out in advance. */
final class OwnedColumn {
  /**
   * A struct's fields for one source, oldest first.
   *
   * @param current one field for each kind of value that the source has had
   * @param former the fields that were replaced. They get the values that still fit
   */
  record Targets(List<OwnedColumn> current, List<OwnedColumn> former) {
    static final Targets NONE = new Targets(List.of(), List.of());
  }

  /** The dotted path for messages, with the final name of a field that is still pending. */
  final String name;

  final Type type;
  final int position;

  /** How many values Parquet writes for this field in one row, even for a null. */
  final int leaves;

  /** Whether inference may add a field inside this one. */
  final boolean hasRoom;

  /** Null unless this field replaces another. */
  final @Nullable ColumnReplacement replacement;

  private final Map<String, Targets> bySource = new LinkedHashMap<>();
  private final @Nullable OwnedColumn element;
  private final @Nullable GenericRecord empty;

  /** The sources of the table's current and former fields, and the replacements, by field id. */
  record Owners(
      Map<Integer, String> sources,
      Map<Integer, String> formers,
      Map<Integer, ColumnReplacement> replacements) {}

  /** Makes the root of the tree, which stands for the whole table. */
  OwnedColumn(Types.StructType type, Owners owners) {
    this("", type, 0, null, owners, FieldLimits.hasRoom(owners.sources.size()));
  }

  private OwnedColumn(
      String name,
      Type type,
      int position,
      @Nullable ColumnReplacement replacement,
      Owners owners,
      boolean hasRoomAround) {
    this.replacement = replacement;
    this.name = name;
    this.type = type;
    this.position = position;

    leaves = leaves(type);
    List<NestedField> fields = type.isNestedType() ? type.asNestedType().fields() : List.of();
    Type inner =
        type.isListType() || type.isMapType() ? fields.get(fields.size() - 1).type() : null;
    element = inner == null ? null : new OwnedColumn(name, inner, 0, null, owners, hasRoomAround);
    empty = type.isStructType() ? GenericRecord.create(type.asStructType()) : null;
    if (type.isStructType()) {
      index(fields, owners, hasRoomAround);
    }
    hasRoom = hasRoomAround && bySource.size() < FieldLimits.MAX_KEYS;
  }

  /** The ids of all the fields inside a type, at any depth. */
  static Set<Integer> idsIn(Type type) {
    return type.isNestedType()
        ? TypeUtil.indexById(Types.StructType.of(type.asNestedType().fields())).keySet()
        : Set.of();
  }

  /** The id of a field, and those of all the fields inside it. */
  static Set<Integer> idsOf(NestedField field) {
    return idsIn(Types.StructType.of(field));
  }

  Targets targetsOf(String source) {
    return bySource.getOrDefault(source, Targets.NONE);
  }

  /** Returns {@code wanted} if it is a source, or else the source of the field of that name. */
  String sourceOfField(String wanted) {
    if (bySource.containsKey(wanted)) {
      return wanted;
    }
    return bySource.keySet().stream()
        .filter(source -> ColumnNames.isSpelledAlike(source, wanted))
        .filter(
            source ->
                targetsOf(source).current.stream().anyMatch(it -> it.name.equalsIgnoreCase(wanted)))
        .findFirst()
        .orElse(wanted);
  }

  /** The element of a list, or the value of a map. */
  OwnedColumn element() {
    return Objects.requireNonNull(element);
  }

  Record newRecord() {
    return Objects.requireNonNull(empty).copy();
  }

  /**
   * Returns this field's shape, named by sources. Of a source's several fields it takes the oldest
   * that holds a struct, or else the oldest.
   */
  ValueShape shape() {
    if (type.isListType()) {
      return ValueShape.listOf(element().shape());
    } else if (!type.isStructType()) {
      return TypeWidening.shapeOf(type);
    }
    Map<String, ValueShape> fields = new LinkedHashMap<>();
    bySource.forEach(
        (source, targets) ->
            targets.current.stream()
                .min(comparing(column -> TypeWidening.leaf(column.type).isPrimitiveType()))
                .ifPresent(column -> fields.put(source, column.shape())));
    return ValueShape.structOf(fields);
  }

  private void index(List<NestedField> fields, Owners owners, boolean hasRoomAround) {
    Map<Integer, String> sources = owners.sources;
    for (int i :
        IntStream.range(0, fields.size())
            .boxed()
            .sorted(comparing(n -> fields.get(n).fieldId()))
            .toList()) {
      NestedField field = fields.get(i);
      String source = sources.getOrDefault(field.fieldId(), owners.formers.get(field.fieldId()));
      if (source != null) {
        boolean hasRoomInside =
            name.isEmpty()
                ? FieldLimits.hasRoomToInferInside(sources.size(), idsOf(field).size())
                : hasRoomAround;
        ColumnReplacement replacing = owners.replacements.get(field.fieldId());
        String own = replacing != null && replacing.pending() ? replacing.name() : field.name();
        Targets targets =
            bySource.computeIfAbsent(
                source, unused -> new Targets(new ArrayList<>(), new ArrayList<>()));
        String path = name.isEmpty() ? own : name + "." + own;
        (sources.containsKey(field.fieldId()) ? targets.current : targets.former)
            .add(new OwnedColumn(path, field.type(), i, replacing, owners, hasRoomInside));
      }
    }
  }

  private static int leaves(Type type) {
    return type.isNestedType()
        ? type.asNestedType().fields().stream().mapToInt(field -> leaves(field.type())).sum()
        : 1;
  }
}
