package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the config types in place, as a tree of their names. A name that follows a list
 * means that field of each element.
 */
final class NestedTypes {
  private final Map<String, NestedTypes> fields = new LinkedHashMap<>();
  private @Nullable MappedColumn declared;

  void add(MappedColumn column) {
    NestedTypes node = this;
    for (Object step : column.from().steps()) {
      node = node.fields.computeIfAbsent(step.toString(), name -> new NestedTypes());
    }
    node.declared = column;
  }

  /** Whether the value has the field that the steps name, even if that is null. */
  static boolean finds(List<Object> steps, @Nullable Object value) {
    if (steps.isEmpty()) {
      return true;
    } else if (value instanceof LogicalValue envelope) {
      return finds(steps, envelope.meaning());
    } else if (value instanceof List<?> list) {
      return list.stream().anyMatch(element -> finds(steps, element));
    } else if (value instanceof StructValue struct) {
      int index = FieldPath.indexOf(steps.get(0).toString(), struct);
      return index >= 0 && finds(steps.subList(1, steps.size()), struct.value(index));
    }
    return false;
  }

  boolean isEmpty() {
    return fields.isEmpty();
  }

  /** Whether a declared field lies in the field of that name. */
  boolean reaches(String field) {
    return !isEmpty()
        && fields.keySet().stream().anyMatch(name -> ColumnNames.isSpelledAlike(field, name));
  }

  /**
   * Returns the value with a {@link DeclaredValue} for each declared field. {@code whole} is the
   * record's value.
   */
  @Nullable Object apply(@Nullable Object value, @Nullable Object whole) {
    if (value == null || (declared == null && isEmpty())) {
      return value;
    } else if (value instanceof List<?> list) {
      return list.stream().map(element -> apply(element, whole)).toList();
    } else if (declared != null) {
      // Only the envelope's schema says what a field of its written form means.
      Object meant =
          declared.from().startsAtEnvelope(whole)
              ? declared.from().valueIn(whole, new EmbeddedJson())
              : null;
      return declared.cast(
          meant instanceof LogicalValue logical && logical.written() == value ? meant : value,
          whole);
    } else if (value instanceof StructValue struct) {
      String[] names = new String[struct.size()];
      @Nullable Object[] values = new Object[names.length];
      Arrays.setAll(names, struct::name);
      for (int i = 0; i < values.length; i++) {
        values[i] = struct.value(i);
      }
      fields.forEach(
          (name, inner) -> {
            int index = FieldPath.indexOf(name, struct);
            if (index >= 0) {
              values[index] = inner.apply(struct.value(index), whole);
            }
          });
      return new StructValue(names, values);
    }
    return value;
  }

  /** Returns the shape with a {@link ValueShape.Declared} for each declared field. */
  ValueShape apply(ValueShape shape) {
    if (shape instanceof ValueShape.ListOf list) {
      return ValueShape.listOf(apply(list.element()));
    } else if (declared != null) {
      return declared.declaredShape();
    } else if (shape instanceof ValueShape.StructOf struct && !isEmpty()) {
      Map<String, ValueShape> shapes = new LinkedHashMap<>(struct.fields());
      fields.forEach(
          (name, inner) ->
              FieldPath.nameIn(name, struct)
                  .ifPresent(it -> shapes.computeIfPresent(it, (same, old) -> inner.apply(old))));
      return ValueShape.structOf(shapes);
    }
    return shape;
  }
}
