package dev.thaw.codec.columns.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeText;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Finds the narrowest shape that holds some JSON values and all that their column holds. */
final class ShapeInference {
  private static final List<ValueShape.Scalar> NUMBERS =
      List.of(
          ValueShape.LONG,
          ValueShape.decimal(ValueShape.MAX_PRECISION, 0),
          ValueShape.DOUBLE,
          TypeWidening.EXACT_FRACTION);

  private final SchemaEvolution evolution;

  ShapeInference(SchemaEvolution evolution) {
    this.evolution = evolution;
  }

  /**
   * Groups the values by kind, the commonest first. Times lose a tie, and empty strings do not
   * count, so that neither decides whether a field is text or times.
   */
  static List<List<Object>> byKind(List<Object> values) {
    Map<ValueKind, List<Object>> kinds =
        values.stream()
            .filter(value -> !ValueKind.isBlank(value) && !(value instanceof InvalidValue))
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

  /** Whether the config declares the type, which may be that of a list's elements. */
  static boolean isDeclared(ValueShape shape) {
    return shape instanceof ValueShape.ListOf list
        ? isDeclared(list.element())
        : shape instanceof ValueShape.Declared;
  }

  /** Returns the first declared type among the values, or among the elements of their lists. */
  static Optional<ValueShape> declaredIn(List<?> values) {
    return values.stream().flatMap(value -> declaredOf(value).stream()).findFirst();
  }

  static Optional<ValueShape> declaredOf(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return declaredIn(list).map(ValueShape::listOf);
    }
    return value instanceof DeclaredValue declared
        ? Optional.of(new ValueShape.Declared(declared.type()))
        : Optional.empty();
  }

  /** Whether neither the column nor any wider one can hold the number. */
  static boolean outgrowsAll(Type column, Object number) {
    return holding(candidates(NUMBERS, column), List.of(number)).isEmpty();
  }

  /**
   * The fields of a struct stay samples, since each has its own columns. Values of mixed kinds are
   * text, but among existing columns only one of times turns into text for them.
   */
  ValueShape of(List<Object> all, @Nullable Type column, int depth) {
    if (column == null && all.stream().allMatch(ValueKind::isBlank)) {
      return ValueShape.NOTHING;
    }
    ValueKind own = column == null ? null : ValueKind.ofColumn(column);
    List<Object> values =
        own == null || own == ValueKind.TIME
            ? all
            : all.stream().filter(value -> ValueKind.ofValue(value) == own).toList();
    List<ValueKind> kinds =
        Stream.concat(Stream.ofNullable(own), values.stream().map(ValueKind::ofValue))
            .distinct()
            .toList();
    boolean mayNest = depth < FieldLimits.MAX_INFERRED_DEPTH || column != null;
    return switch (kinds.size() == 1 ? kinds.get(0) : ValueKind.TEXT) {
      case NUMBER -> narrowest(NUMBERS, values, column);
      case TIME -> narrowest(TypeWidening.TIMES, values, column);
      case BOOLEAN -> ValueShape.BOOLEAN;
      case LIST -> mayNest ? ofLists(values, column, depth) : ValueShape.STRING;
      case OBJECT -> mayNest ? ofObjects(values, column, depth) : ValueShape.STRING;
      case TEXT, OTHER ->
          own == ValueKind.OTHER ? TypeWidening.shapeOf(requireNonNull(column)) : ValueShape.STRING;
    };
  }

  /** Whether the objects need a map beside their struct, which cannot be replaced. */
  boolean needMapBeside(List<Object> objects, Type struct) {
    Map<String, List<Object>> byKey = byKey(objects);
    return MapKeyDetector.areData(byKey, objects.size(), typesBySource(struct))
        && !mayTurnIntoMap(struct, byKey.keySet());
  }

  /** {@code column} is a map, or the struct that the map is to replace. */
  ValueShape asMap(List<Object> objects, @Nullable Type column, int depth) {
    List<Object> values = byKey(objects).values().stream().flatMap(List::stream).toList();
    if (column instanceof Types.MapType map) {
      return new ValueShape.MapOf(ValueShape.STRING, of(values, map.valueType(), depth + 1));
    }
    boolean isMixed = ValueKind.count(values, typesBySource(column).values()) > 1;
    return ValueShape.mapOf(
        ValueShape.STRING, isMixed ? ValueShape.STRING : of(values, null, depth + 1));
  }

  /** Returns the objects' shape, with only the fields that the struct has already. */
  ValueShape knownFields(List<Object> objects, Type struct, int depth) {
    Map<String, List<Object>> known = byKey(objects);
    known.keySet().retainAll(typesBySource(struct).keySet());
    return samples(known, depth);
  }

  /**
   * If no type holds all the values, a new column is text, and an existing column is widened for
   * the first value that needs it.
   */
  private static ValueShape narrowest(
      List<ValueShape.Scalar> types, List<Object> values, @Nullable Type column) {
    List<Object> plain =
        values.stream()
            .flatMap(value -> Stream.ofNullable(plain(value)))
            .filter(value -> !(value instanceof InvalidValue))
            .toList();
    if (column == null) {
      return holding(types, plain).orElse(ValueShape.STRING);
    }
    List<ValueShape.Scalar> candidates = candidates(types, column);
    List<Object> holdable =
        plain.stream().filter(value -> holding(candidates, List.of(value)).isPresent()).toList();
    List<Object> misfits =
        holdable.stream().filter(value -> ScalarFit.convert(column, value) == null).toList();
    return holding(candidates, holdable)
        .or(() -> holding(candidates, misfits.subList(0, 1)))
        .orElseThrow();
  }

  private static @Nullable Object plain(Object value) {
    if (value instanceof DeclaredValue declared) {
      return declared.cast();
    }
    return value instanceof String text ? TimeText.parse(text) : value;
  }

  private static Optional<ValueShape> holding(List<ValueShape.Scalar> types, List<Object> values) {
    return types.stream()
        .filter(type -> values.stream().allMatch(it -> ScalarFit.convert(type.type(), it) != null))
        .<ValueShape>map(type -> type)
        .findFirst();
  }

  private static List<ValueShape.Scalar> candidates(List<ValueShape.Scalar> types, Type column) {
    return Stream.concat(
            Stream.of(TypeWidening.shapeOf(column)),
            types.stream().map(type -> TypeWidening.join(column, type)))
        .filter(ValueShape.Scalar.class::isInstance)
        .map(ValueShape.Scalar.class::cast)
        .toList();
  }

  private ValueShape ofLists(List<Object> lists, @Nullable Type column, int depth) {
    List<Object> elements =
        lists.stream()
            .<Object>flatMap(list -> ((List<?>) list).stream())
            .filter(element -> element != null && !(element instanceof InvalidValue))
            .toList();
    return column == null
        ? ValueShape.listOf(of(elements, null, depth + 1))
        : new ValueShape.ListOf(of(elements, column.asListType().elementType(), depth + 1));
  }

  private ValueShape ofObjects(List<Object> all, @Nullable Type column, int depth) {
    // A few huge objects say nothing about the others. They are placed when their rows are filled.
    List<Object> usual =
        all.stream()
            .filter(object -> ((StructValue) object).size() <= FieldLimits.MAX_KEYS)
            .toList();
    List<Object> objects = column == null && usual.size() > all.size() / 2 ? usual : all;
    Map<String, List<Object>> byKey = byKey(objects);
    boolean isMap =
        column instanceof Types.MapType
            || (MapKeyDetector.areData(byKey, objects.size(), typesBySource(column))
                && (column == null || mayTurnIntoMap(column, byKey.keySet())));
    return isMap ? asMap(all, column, depth) : samples(byKey, depth);
  }

  private boolean mayTurnIntoMap(Type struct, Set<String> keys) {
    return struct.asStructType().fields().stream().noneMatch(evolution::isPermanent)
        && MapKeyDetector.areAlike(typesBySource(struct), keys);
  }

  private static ValueShape samples(Map<String, List<Object>> byKey, int depth) {
    Map<String, ValueShape> fields = new LinkedHashMap<>();
    byKey.forEach((key, values) -> fields.put(key, new ValueShape.Sample(values, depth + 1)));
    return new ValueShape.StructOf(fields);
  }

  private static Map<String, List<Object>> byKey(List<Object> objects) {
    Map<String, List<Object>> byKey = new LinkedHashMap<>();
    for (Object object : objects) {
      StructValue struct = (StructValue) object;
      for (int i = 0; i < struct.size(); i++) {
        Object value = struct.value(i);
        if (value != null && !(value instanceof InvalidValue)) {
          byKey.computeIfAbsent(struct.name(i), key -> new ArrayList<>()).add(value);
        }
      }
    }
    return byKey;
  }

  private Map<String, Type> typesBySource(@Nullable Type struct) {
    Map<String, Type> types = new HashMap<>();
    for (Types.NestedField field :
        struct == null ? List.<Types.NestedField>of() : struct.asStructType().fields()) {
      Optional.ofNullable(evolution.sources.get(field.fieldId()))
          .ifPresent(source -> types.putIfAbsent(source, field.type()));
    }
    return types;
  }
}
