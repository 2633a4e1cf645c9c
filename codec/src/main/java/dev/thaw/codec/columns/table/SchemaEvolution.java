package dev.thaw.codec.columns.table;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Works out the schema that has some required columns. Each instance makes one change, on one
 * thread, and does no I/O. The result depends only on the table's metadata and the requirements, so
 * archivers that share a table agree.
 *
 * <p>A field changes in place only as Iceberg allows. Any other change of type adds a {@link
 * ColumnReplacement}. This class holds the state of the whole table and walks down its types, while
 * {@link FieldPlacement} chooses the fields of each struct.
 */
final class SchemaEvolution {
  final TableMetadata base;
  final Map<Integer, String> sources;
  final Map<Integer, String> formers;
  final Map<Integer, ColumnReplacement> replacements;
  final Set<String> partitionNames;

  /**
   * Whether a declared type may replace a column. If it always could, archivers whose configs
   * differ would replace each other's columns for ever.
   */
  final boolean mayRedeclare;

  /** The number of fields in the top-level column that is being changed. */
  int fieldsInColumn;

  private final ColumnChanges changes;
  private int lastId;

  SchemaEvolution(TableMetadata table, boolean mayRedeclare) {
    this.mayRedeclare = mayRedeclare;
    base = NameHandover.takeBack(table);
    sources = ColumnSources.read(base);
    changes = ColumnChanges.of(base);
    formers = new TreeMap<>(changes.formerSources());
    replacements = changes.byColumn();
    lastId = base.lastColumnId();
    partitionNames =
        base.specs().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(field -> ColumnNames.folded(field.name()))
            .collect(toSet());
  }

  /**
   * Returns metadata with the columns, as far as the limits allow, or the same instance if it has
   * them already.
   *
   * @param joinsNumbers whether a field whose numbers are spread over columns gets one for them all
   */
  TableMetadata evolve(List<RequiredColumn> required, boolean joinsNumbers) {
    Map<Integer, String> before = Map.copyOf(sources);
    FieldPlacement top = new FieldPlacement(this, base.schema().columns(), true);
    required.forEach(column -> top.place(column.source(), column.shape()));
    Type struct = joinsNumbers ? joinNumbers(top.struct(), true) : top.struct();
    TableMetadata result =
        struct.equals(base.schema().asStruct()) ? base : withColumns(base, struct);
    return sources.equals(before)
        ? result
        : new ColumnChanges(changes.firstDroppableId(), formers, List.copyOf(replacements.values()))
            .storedIn(result, sources);
  }

  static TableMetadata withColumns(TableMetadata table, Type struct) {
    return table.updateSchema(
        new Schema(struct.asStructType().fields(), table.schema().identifierFieldIds()));
  }

  /** Returns the type, promoted or given new fields to hold the shape, which it must suit. */
  Type grow(Type type, ValueShape shape) {
    if (shape instanceof ValueShape.Scalar scalar) {
      return requireNonNullElse(TypeWidening.widen(type, scalar), type);
    } else if (shape instanceof ValueShape.Declared declared) {
      return requireNonNullElse(TypeWidening.promoted(type, declared.scalar().type()), type);
    } else if (shape instanceof ValueShape.StructOf struct
        && type instanceof Types.StructType old) {
      FieldPlacement placement = new FieldPlacement(this, old.fields(), false);
      struct.fields().forEach(placement::place);
      return placement.struct();
    } else if (shape instanceof ValueShape.ListOf list && type.isListType()) {
      return withElement(type, element -> grow(element, list.element()));
    } else if (shape instanceof ValueShape.MapOf map && type.isMapType()) {
      return withElement(type, element -> grow(element, map.value()));
    }
    return type;
  }

  /** Returns the type of a new column, with its structs still empty. */
  Type initialType(ValueShape shape) {
    if (shape instanceof ValueShape.Scalar scalar) {
      return TypeWidening.typeFor(scalar);
    } else if (shape instanceof ValueShape.Declared declared) {
      return declared.scalar().type();
    } else if (shape instanceof ValueShape.ListOf list) {
      return Types.ListType.ofOptional(nextId(), initialType(list.element()));
    } else if (shape instanceof ValueShape.MapOf map) {
      return Types.MapType.ofOptional(
          nextId(), nextId(), map.key().type(), initialType(map.value()));
    }
    return Types.StructType.of();
  }

  int nextId() {
    return ++lastId;
  }

  /**
   * Whether release 0.1.0 made the field. Such a field is never dropped, and changes its type only
   * for numbers in JSON or by a declaration.
   */
  boolean isPermanent(NestedField field) {
    return field.fieldId() < changes.firstDroppableId();
  }

  /** Returns a list or a map with another type inside. */
  static Type withElement(Type type, UnaryOperator<Type> change) {
    return type instanceof Types.MapType map
        ? Types.MapType.ofOptional(
            map.keyId(), map.valueId(), map.keyType(), change.apply(map.valueType()))
        : Types.ListType.ofOptional(
            type.asListType().elementId(), change.apply(type.asListType().elementType()));
  }

  private Type joinNumbers(Type type, boolean isTop) {
    if (!type.isStructType()) {
      return type.isPrimitiveType()
          ? type
          : withElement(type, element -> joinNumbers(element, false));
    }
    List<NestedField> fields = new ArrayList<>();
    for (NestedField field : type.asStructType().fields()) {
      boolean isOwned = sources.containsKey(field.fieldId());
      fields.add(
          isOwned
              ? NestedField.from(field).ofType(joinNumbers(field.type(), false)).build()
              : field);
    }
    FieldPlacement placement = new FieldPlacement(this, fields, isTop);
    placement.joinNumbers();
    return placement.struct();
  }
}
