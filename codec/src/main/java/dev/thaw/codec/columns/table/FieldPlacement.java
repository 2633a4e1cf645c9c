package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.ValueShape;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Decides which field of one struct holds a source's values, and when to add or replace a field.
 * There is one rule for each origin of a type: the config, a writer's schema, or a sample of JSON.
 */
final class FieldPlacement {
  private static final Type TEXT = Types.StringType.get();

  private final SchemaEvolution evolution;
  private final StructFields fields;
  private final boolean isTop;

  FieldPlacement(SchemaEvolution evolution, List<NestedField> fields, boolean isTop) {
    this.evolution = evolution;
    this.fields = new StructFields(evolution, fields, isTop);
    this.isTop = isTop;
  }

  Types.StructType struct() {
    return fields.struct();
  }

  void place(String source, ValueShape shape) {
    if (isTop) {
      evolution.fieldsInColumn =
          OwnedColumn.idsIn(Types.StructType.of(fields.filledBy(source))).size();
    }
    if (shape instanceof ValueShape.Sample sample) {
      Optional<ValueShape> declared = ShapeInference.declaredIn(sample.values());
      if (declared.isPresent()) {
        placeDeclared(source, declared.get());
        return;
      }
      ShapeInference.byKind(sample.values())
          .forEach(values -> placeInferred(source, values, sample.depth()));
    } else if (ShapeInference.isDeclared(shape)) {
      placeDeclared(source, shape);
    } else {
      placeFromSchema(source, shape);
    }
  }

  /** Where a source's numbers are spread over several fields, adds one field for them all. */
  void joinNumbers() {
    fields.sources().forEach(this::joinNumbers);
  }

  private void joinNumbers(String source) {
    List<NestedField> all = fields.filledBy(source);
    for (NestedField first : all) {
      ValueShape joined = TypeWidening.shapeOf(first.type());
      List<NestedField> numbers =
          all.stream()
              .filter(field -> joinsNumbers(field, TypeWidening.shapeOf(first.type())))
              .toList();
      if (numbers.indexOf(first) == 0 && (numbers.size() > 1 || mayLackFractions(first, all))) {
        for (NestedField field : numbers) {
          joined = TypeWidening.join(field.type(), joined);
        }
        fields.replace(numbers, source, joined, false);
        // A list of text beside a list of numbers would take numbers from it.
        all.stream()
            .filter(field -> first.type().isListType() && field.type().isListType())
            .filter(field -> !numbers.contains(field))
            .forEach(field -> fields.retire(field, source));
        return;
      }
    }
  }

  /** In release 0.1.0, a later string column took the fractions that this column could not. */
  private boolean mayLackFractions(NestedField column, List<NestedField> all) {
    return evolution.isPermanent(column)
        && !holds(column, Types.DoubleType.get())
        && all.stream()
            .filter(field -> field.fieldId() > column.fieldId() && evolution.isPermanent(field))
            .anyMatch(field -> holds(field, TEXT));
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
    } else if (evolution.mayRedeclare && keepsName) {
      all.forEach(field -> fields.retire(field, source));
      fields.add(source, shape, type -> false);
    } else if (evolution.mayRedeclare) {
      List<NestedField> old = Stream.concat(Stream.of(holder), all.stream()).distinct().toList();
      fields.replace(old, source, shape, false);
    }
  }

  /** A logical type keeps its written form if the table already has a column for that form. */
  private void placeFromSchema(String source, ValueShape logical) {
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
      if (joinsNumbers(field, shape) && !evolution.isPermanent(field) && shape.equals(written)) {
        widen(field, source, TypeWidening.join(field.type(), shape), false);
        return;
      }
    }
    if (FieldLimits.hasRoom(evolution.sources.size()) && mayAdd(source)) {
      fields.add(source, shape, type -> TypeWidening.suits(type, shape));
    }
  }

  /** The values must all be of one {@link ValueKind}. */
  private void placeInferred(String source, List<Object> values, int depth) {
    ShapeInference inference = new ShapeInference(evolution);
    List<NestedField> all = fields.filledBy(source);
    ValueKind kind = ValueKind.ofValue(values.get(0));
    List<NestedField> alike =
        all.stream().filter(field -> ValueKind.ofColumn(field.type()) == kind).toList();
    if (!alike.isEmpty()) {
      NestedField own = alike.get(0);
      if (!own.type().isStructType()
          || (alike.size() == 1
              && !(inference.needMapBeside(values, own.type()) && hasRoomToInfer()))) {
        widen(own, source, inference.of(values, own.type(), depth), true);
        return;
      }
      // A struct that cannot be dropped keeps its fields, and a map beside it gets whole objects.
      fields.grow(own, inference.knownFields(values, own.type(), depth));
      if (alike.size() == 1) {
        fields.add(source, inference.asMap(values, own.type(), depth), type -> false);
      } else if (alike.get(1).type().isMapType()) {
        widen(alike.get(1), source, inference.asMap(values, alike.get(1).type(), depth), true);
      }
      return;
    }
    // A string column takes the text of any value that has no column of its own kind.
    boolean hasText = all.stream().anyMatch(field -> field.type().equals(TEXT));
    if (!hasText && hasRoomToInfer() && mayAdd(source)) {
      ValueShape shape = inference.of(values, null, depth);
      fields.add(source, shape, type -> type.equals(TEXT) || TypeWidening.suits(type, shape));
    }
  }

  private void widen(NestedField field, String source, ValueShape shape, boolean dropsOld) {
    if (TypeWidening.suits(field.type(), shape)) {
      fields.grow(field, shape);
    } else {
      // The fields of a struct that turns into a map leave their room to it.
      evolution.fieldsInColumn -= OwnedColumn.idsIn(field.type()).size();
      fields.replace(List.of(field), source, shape, dropsOld);
    }
  }

  /** A new column beside a declared one would hide that this config lacks the declaration. */
  private boolean mayAdd(String source) {
    return source.length() <= FieldLimits.MAX_NAME_LENGTH
        && fields.filledBy(source).stream()
            .map(field -> evolution.replacements.get(field.fieldId()))
            .noneMatch(replacement -> replacement != null && replacement.isDeclared());
  }

  private boolean hasRoomToInfer() {
    return fields.sources().size() < FieldLimits.MAX_KEYS
        && (isTop
            ? FieldLimits.hasRoom(evolution.sources.size())
            : FieldLimits.hasRoomToInferInside(evolution.sources.size(), evolution.fieldsInColumn));
  }

  /** Whether the field holds numbers, and some type holds them together with those of the shape. */
  private static boolean joinsNumbers(NestedField field, ValueShape shape) {
    return ValueKind.ofColumn(TypeWidening.leaf(field.type())) == ValueKind.NUMBER
        && !TypeWidening.join(field.type(), shape).equals(ValueShape.NOTHING);
  }

  private static boolean holds(NestedField field, Type leaf) {
    return TypeWidening.leaf(field.type()).equals(leaf);
  }

  /** Chooses the form of logical types in lists and maps too. Struct fields are placed later. */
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
