package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.ValueShape;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Decides which field of one struct holds a source's values, and when that takes a new one. */
final class FieldPlacement {
  private final SchemaEvolution table;
  private final StructFields fields;
  private final boolean isTop;

  FieldPlacement(SchemaEvolution table, List<NestedField> fields, boolean isTop) {
    this.table = table;
    this.fields = new StructFields(table, fields, isTop);
    this.isTop = isTop;
  }

  Types.StructType struct() {
    return fields.struct();
  }

  void place(String source, ValueShape shape) {
    if (isTop) {
      table.fieldsInColumn = OwnedColumn.idsIn(Types.StructType.of(fields.filledBy(source))).size();
    }
    if (shape instanceof ValueShape.Sample sample) {
      DeclaredShapes.first(sample.values())
          .ifPresentOrElse(
              declared -> placeDeclared(source, declared),
              () ->
                  ShapeInference.byKind(sample.values())
                      .forEach(values -> placeInferred(source, values, sample.depth())));
    } else if (DeclaredShapes.isDeclared(shape)) {
      placeDeclared(source, shape);
    } else {
      placeWritten(source, shape);
    }
  }

  /** Gives each source whose numbers are spread over fields one for them all. */
  void joinNumbers() {
    for (String source : fields.sources()) {
      List<NestedField> all = fields.filledBy(source);
      for (NestedField first : all) {
        List<NestedField> numbers =
            all.stream()
                .filter(
                    field ->
                        hasNumbers(field)
                            && !TypeWidening.join(field.type(), TypeWidening.shapeOf(first.type()))
                                .equals(ValueShape.NOTHING))
                .toList();
        // A string column used to take the fractions that the first one could not.
        boolean mayLack =
            table.isPermanent(first)
                && !isFractional(first)
                && all.stream()
                    .anyMatch(
                        field ->
                            field.fieldId() > first.fieldId()
                                && table.isPermanent(field)
                                && TypeWidening.leaf(field.type()).equals(Types.StringType.get()));
        if (!numbers.isEmpty() && numbers.get(0).equals(first) && (numbers.size() > 1 || mayLack)) {
          ValueShape joined = TypeWidening.shapeOf(first.type());
          for (NestedField field : numbers) {
            joined = TypeWidening.join(field.type(), joined);
          }
          fields.replace(numbers, source, joined, false);
          // A list of text beside a list of numbers would take numbers from it.
          all.stream()
              .filter(
                  field ->
                      !numbers.contains(field)
                          && first.type().isListType()
                          && field.type().isListType())
              .forEach(field -> fields.retire(field, source));
          break;
        }
      }
    }
  }

  private void placeDeclared(String source, ValueShape shape) {

    List<NestedField> all = fields.filledBy(source);
    if (all.isEmpty()) {
      fields.add(source, shape, type -> TypeWidening.suits(type, shape));
      return;
    }
    String name = ColumnNames.firstChoice(source, false);
    NestedField holder =
        all.stream()
            .filter(field -> fields.nameOf(field).equalsIgnoreCase(name))
            .findFirst()
            .orElse(all.get(0));
    NestedField newest = all.get(all.size() - 1);
    boolean keepsName = fields.isPartitionName(holder.name());
    if (TypeWidening.suits(newest.type(), shape) && (newest.equals(holder) || keepsName)) {
      fields.grow(newest, shape);
      all.subList(0, all.size() - 1).forEach(field -> fields.retire(field, source));
    } else if (table.mayRedeclare && keepsName) {
      all.forEach(field -> fields.retire(field, source));
      fields.add(source, shape, type -> false);
    } else if (table.mayRedeclare) {
      fields.replace(
          Stream.concat(Stream.of(holder), all.stream()).distinct().toList(), source, shape, false);
    }
  }

  /** A field whose type has a meaning stays as it is written where the table has it so. */
  private void placeWritten(String source, ValueShape logical) {
    ValueShape shape = form(logical, ValueShape.LogicalOf::meaning);
    ValueShape written = form(logical, ValueShape.LogicalOf::written);
    if (shape.equals(ValueShape.NOTHING)) {
      return;
    }
    List<NestedField> all = fields.filledBy(source);
    for (NestedField field : all) {
      for (ValueShape form : List.of(shape, written)) {
        if (!form.equals(ValueShape.NOTHING) && TypeWidening.suits(field.type(), form)) {
          fields.grow(field, form);
          return;
        }
      }
    }
    for (NestedField field : all) {
      ValueShape joined = TypeWidening.join(field.type(), shape);
      if (hasNumbers(field)
          && !table.isPermanent(field)
          && !joined.equals(ValueShape.NOTHING)
          && shape.equals(written)) {
        widen(field, source, joined, false);
        return;
      }
    }
    if (FieldLimits.hasRoom(table.sources.size()) && mayAdd(source)) {
      fields.add(source, shape, type -> TypeWidening.suits(type, shape));
    }
  }

  /** All the values are of one kind. */
  private void placeInferred(String source, List<Object> values, int depth) {
    ShapeInference inference = new ShapeInference(table);
    List<NestedField> all = fields.filledBy(source);
    List<NestedField> alike =
        all.stream()
            .filter(field -> ValueKind.ofColumn(field.type()) == ValueKind.ofValue(values.get(0)))
            .toList();
    if (!alike.isEmpty()) {
      NestedField own = alike.get(0);
      if (!own.type().isStructType()
          || (alike.size() == 1
              && !(inference.needMapBeside(values, own.type()) && hasRoomToInfer()))) {
        widen(own, source, inference.of(values, own.type(), depth), true);
        return;
      }
      // A struct that must stay keeps the fields that it has, and a map beside it gets whole
      // objects.
      fields.grow(own, inference.knownFields(values, own.type(), depth));
      if (alike.size() == 1) {
        fields.add(source, inference.asMap(values, own.type(), depth), type -> false);
      } else if (alike.get(1).type().isMapType()) {
        widen(alike.get(1), source, inference.asMap(values, alike.get(1).type(), depth), true);
      }
      return;
    }
    // A string column takes the text of any value that has no column of its own kind.
    boolean hasText = all.stream().anyMatch(field -> field.type().equals(Types.StringType.get()));
    if (!hasText && hasRoomToInfer() && mayAdd(source)) {
      ValueShape shape = inference.of(values, null, depth);
      fields.add(
          source,
          shape,
          type -> type.equals(Types.StringType.get()) || TypeWidening.suits(type, shape));
    }
  }

  private void widen(NestedField field, String source, ValueShape shape, boolean dropsOld) {
    if (TypeWidening.suits(field.type(), shape)) {
      fields.grow(field, shape);
    } else {
      // The fields of a struct that turns into a map leave their room to it.
      table.fieldsInColumn -= OwnedColumn.idsIn(field.type()).size();
      fields.replace(List.of(field), source, shape, dropsOld);
    }
  }

  /** Beside a declared column, a new one would hide that this config lacks the declaration. */
  private boolean mayAdd(String source) {
    return source.length() <= FieldLimits.MAX_NAME_LENGTH
        && fields.filledBy(source).stream()
            .map(field -> table.replacements.get(field.fieldId()))
            .noneMatch(replacement -> replacement != null && replacement.isDeclared());
  }

  private boolean hasRoomToInfer() {
    return fields.sources().size() < FieldLimits.MAX_KEYS
        && (isTop
            ? FieldLimits.hasRoom(table.sources.size())
            : FieldLimits.hasRoomToInferInside(table.sources.size(), table.fieldsInColumn));
  }

  private static boolean hasNumbers(NestedField field) {
    return ValueKind.ofColumn(TypeWidening.leaf(field.type())) == ValueKind.NUMBER;
  }

  private static boolean isFractional(NestedField field) {
    return TypeWidening.leaf(field.type()).equals(Types.DoubleType.get());
  }

  /** It looks through lists and maps, but leaves the fields of a struct to their own placement. */
  private static ValueShape form(
      ValueShape shape, Function<ValueShape.LogicalOf, ValueShape> choice) {
    if (shape instanceof ValueShape.ListOf list) {
      return ValueShape.listOf(form(list.element(), choice));
    } else if (shape instanceof ValueShape.MapOf map) {
      return ValueShape.mapOf(map.key(), form(map.value(), choice));
    }
    return shape instanceof ValueShape.LogicalOf logical
        ? form(choice.apply(logical), choice)
        : shape;
  }
}
