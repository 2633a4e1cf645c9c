package dev.thaw.codec.table;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.TimeText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Finds the narrowest shape that holds some JSON values, and all that a column of theirs holds. */
final class ShapeInference {
  private static final List<Shape.Scalar> NUMBERS =
      List.of(
          Shape.LONG, Shape.decimal(Shape.MAX_PRECISION, 0), Shape.DOUBLE, Widening.EXACT_FRACTION);

  private final Map<Integer, String> sources;

  ShapeInference(Map<Integer, String> sources) {
    this.sources = sources;
  }

  /**
   * The values of each kind, the commonest first. A tie or an empty string does not make times of a
   * text field.
   */
  static List<List<Object>> byKind(List<Object> values) {
    Map<ValueKind, List<Object>> kinds =
        values.stream()
            .filter(value -> !ValueKind.isBlank(value))
            .collect(groupingBy(ValueKind::ofValue, LinkedHashMap::new, toList()));
    return kinds.entrySet().stream()
        .sorted(
            Comparator.comparingLong(
                    (Map.Entry<ValueKind, List<Object>> kind) ->
                        -kind.getValue().stream().filter(value -> !value.equals("")).count())
                .thenComparing(kind -> kind.getKey() == ValueKind.TIME))
        .map(Map.Entry::getValue)
        .toList();
  }

  /**
   * The fields of a struct stay samples, since each has columns of its own. Values of mixed kinds
   * are text.
   */
  Shape of(List<Object> values, @Nullable Type column, int depth) {
    if (column == null && values.stream().allMatch(ValueKind::isBlank)) {
      return Shape.NOTHING;
    }
    List<ValueKind> kinds =
        Stream.concat(
                Stream.ofNullable(column).map(ValueKind::ofColumn),
                values.stream().map(ValueKind::ofValue))
            .distinct()
            .toList();
    boolean mayNest = depth < FieldLimits.MAX_INFERRED_DEPTH || column != null;
    return switch (kinds.size() == 1 ? kinds.get(0) : ValueKind.TEXT) {
      case NUMBER -> narrowest(NUMBERS, values, column);
      case TIME -> narrowest(Widening.TIMES, values, column);
      case BOOLEAN -> Shape.BOOLEAN;
      case LIST -> mayNest ? ofLists(values, column, depth) : Shape.STRING;
      case OBJECT -> mayNest ? ofObjects(values, column, depth) : Shape.STRING;
      case TEXT, OTHER -> Shape.STRING;
    };
  }

  /** Text comes last, because it is the one type that holds every number exactly. */
  private static Shape narrowest(
      List<Shape.Scalar> types, List<Object> values, @Nullable Type column) {
    Stream<Shape> candidates =
        column == null
            ? types.stream().map(Shape.class::cast)
            : Stream.concat(
                Stream.of(Widening.shapeOf(column)),
                types.stream().map(type -> Widening.join(column, type)));
    List<Object> plain =
        values.stream()
            .flatMap(
                value ->
                    Stream.ofNullable(
                        value instanceof DeclaredValue declared
                            ? declared.cast()
                            : value instanceof String text ? TimeText.parse(text) : value))
            .filter(value -> !(value instanceof Invalid))
            .toList();
    return candidates
        .filter(
            shape ->
                shape instanceof Shape.Scalar scalar
                    && plain.stream()
                        .allMatch(value -> Scalars.convert(scalar.type(), value) != null))
        .findFirst()
        .orElse(Shape.STRING);
  }

  private Shape ofLists(List<Object> lists, @Nullable Type column, int depth) {
    List<Object> elements =
        lists.stream()
            .<Object>flatMap(list -> ((List<?>) list).stream())
            .filter(Objects::nonNull)
            .toList();
    return column == null
        ? Shape.listOf(of(elements, null, depth + 1))
        : new Shape.ListOf(of(elements, column.asListType().elementType(), depth + 1));
  }

  private Shape ofObjects(List<Object> objects, @Nullable Type column, int depth) {
    Map<String, List<Object>> byKey = new LinkedHashMap<>();
    for (Object object : objects) {
      Struct struct = (Struct) object;
      for (int i = 0; i < struct.size(); i++) {
        Object value = struct.value(i);
        if (value != null) {
          byKey.computeIfAbsent(struct.name(i), key -> new ArrayList<>()).add(value);
        }
      }
    }
    Type mapped = column instanceof Types.MapType map ? map.valueType() : null;
    if (mapped != null || DataKeys.areData(byKey, objects.size(), typesBySource(column))) {
      Shape value = of(byKey.values().stream().flatMap(List::stream).toList(), mapped, depth + 1);
      return mapped == null
          ? Shape.mapOf(Shape.STRING, value)
          : new Shape.MapOf(Shape.STRING, value);
    }
    Map<String, Shape> fields = new LinkedHashMap<>();
    byKey.forEach((key, values) -> fields.put(key, new Shape.Sample(values, depth + 1)));
    return new Shape.StructOf(fields);
  }

  private Map<String, Type> typesBySource(@Nullable Type struct) {
    Map<String, Type> types = new HashMap<>();
    for (Types.NestedField field :
        struct == null ? List.<Types.NestedField>of() : struct.asStructType().fields()) {
      Optional.ofNullable(sources.get(field.fieldId()))
          .ifPresent(source -> types.putIfAbsent(source, field.type()));
    }
    return types;
  }
}
