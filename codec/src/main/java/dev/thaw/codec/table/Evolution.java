package dev.thaw.codec.table;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.table.Need.Origin;
import dev.thaw.codec.value.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Works out the schema that meets some needs. It depends only on the table's metadata, so archivers
 * that share a table agree. It does no I/O.
 */
final class Evolution {
  private static final int MAX_FIELDS = 2000;
  static final int MAX_FIELDS_TO_INFER = 300;

  private static final int MAX_SOURCE_LENGTH = 255;

  /** The raw columns have the first ids, whatever they have since been renamed to. */
  private static final int LAST_RAW_ID = 10;

  private final TableMetadata base;
  private final Map<Integer, String> sources;
  private final Set<String> partitionNames;
  private int lastId;

  Evolution(TableMetadata base) {
    this.base = base;
    sources = Sources.read(base);
    lastId = base.lastColumnId();
    partitionNames =
        base.specs().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(field -> ColumnNames.folded(field.name()))
            .collect(toSet());
  }

  /**
   * The metadata that meets them as far as the limits allow: the same instance if it already does.
   */
  TableMetadata meet(List<Need> needs) {
    Map<Integer, String> before = Map.copyOf(sources);
    Level top = new Level(base.schema().columns(), true);
    for (Need need : needs) {
      NestedField column = top.place(need.source(), need.shape(), need.origin());
      if (column != null && need.origin() == Origin.DECLARED) {
        top.claimName(column, need.source());
      }
    }
    TableMetadata result = base;
    if (!top.fields().equals(base.schema().columns())) {
      result = result.updateSchema(new Schema(top.fields(), base.schema().identifierFieldIds()));
    }
    return sources.equals(before)
        ? result
        : TableMetadata.buildFrom(result)
            .setProperties(Map.of(Sources.PROPERTY, Sources.write(sources)))
            .build();
  }

  /** A type that suits the shape, with what that adds to it. */
  private Type grow(Type type, Shape shape, Origin origin) {
    if (shape instanceof Shape.Scalar scalar) {
      return Objects.requireNonNullElse(Widening.widen(type, scalar, origin), type);
    } else if (shape instanceof Shape.StructOf struct && type instanceof Types.StructType old) {
      Level level = new Level(old.fields(), false);
      struct.fields().forEach((source, inner) -> level.place(source, inner, origin));
      return Types.StructType.of(level.fields());
    } else if (shape instanceof Shape.ListOf list && type instanceof Types.ListType old) {
      return Types.ListType.ofOptional(
          old.elementId(), grow(old.elementType(), list.element(), origin));
    } else if (shape instanceof Shape.MapOf map && type instanceof Types.MapType old) {
      return Types.MapType.ofOptional(
          old.keyId(), old.valueId(), old.keyType(), grow(old.valueType(), map.value(), origin));
    }
    return type;
  }

  /** The type of a new column, whose structs are still empty. */
  private Type seed(Shape shape, Origin origin) {
    if (shape instanceof Shape.Scalar scalar) {
      return Widening.typeFor(scalar, origin);
    } else if (shape instanceof Shape.ListOf list) {
      return Types.ListType.ofOptional(++lastId, seed(list.element(), origin));
    } else if (shape instanceof Shape.MapOf map) {
      int keyId = ++lastId;
      return Types.MapType.ofOptional(keyId, ++lastId, map.key().type(), seed(map.value(), origin));
    }
    return Types.StructType.of();
  }

  private boolean hasRoom(Origin origin) {
    return origin == Origin.DECLARED
        || sources.size() < (origin == Origin.INFERRED ? MAX_FIELDS_TO_INFER : MAX_FIELDS);
  }

  /** The fields of the table, or of one struct in it. */
  private final class Level {
    private final boolean isTop;
    private final Map<Integer, NestedField> byId = new LinkedHashMap<>();
    private final Map<String, Integer> idByName = new HashMap<>();
    private final Map<String, List<Integer>> idsBySource = new HashMap<>();

    Level(List<NestedField> fields, boolean isTop) {
      this.isTop = isTop;
      for (NestedField field : fields) {
        put(field);
        Optional.ofNullable(sources.get(field.fieldId()))
            .ifPresent(source -> own(field.fieldId(), source));
      }
    }

    List<NestedField> fields() {
      return List.copyOf(byId.values());
    }

    /** Returns the field that now holds the shape, if one does. */
    @Nullable NestedField place(String source, Shape shape, Origin origin) {
      if (shape.equals(Shape.NOTHING)) {
        return null;
      }
      if (shape instanceof Shape.LogicalOf logical) {
        boolean isWritten =
            idsBySource.getOrDefault(source, List.of()).stream()
                .anyMatch(id -> Widening.suits(field(id).type(), logical.written(), origin));
        return place(source, isWritten ? logical.written() : logical.meaning(), origin);
      }
      List<Integer> owned = idsBySource.getOrDefault(source, List.of());
      for (int id : owned.stream().sorted().toList()) {
        if (Widening.suits(field(id).type(), shape, origin)) {
          return update(field(id), shape, origin);
        }
      }
      if (!hasRoom(origin) || source.length() > MAX_SOURCE_LENGTH) {
        return null;
      }
      Type seed = seed(shape, origin);
      String name =
          firstName(source, owned.isEmpty() ? null : seed, found -> canAdopt(found, shape, origin));
      NestedField field = named(name).orElseGet(() -> NestedField.optional(++lastId, name, seed));
      // Counted before the fields inside it, and given up if there is room for none of those.
      sources.put(field.fieldId(), source);
      NestedField grown = NestedField.from(field).ofType(grow(field.type(), shape, origin)).build();
      if (!Sources.isWritable(grown)) {
        sources.remove(field.fieldId());
        return null;
      }
      own(grown.fieldId(), source);
      return put(grown);
    }

    /**
     * Gives a declared column its name, if that is held for the same source under another type.
     * Only a newer column takes it, so archivers with different configs do not take turns.
     */
    void claimName(NestedField column, String name) {
      NestedField holder = named(name).orElse(column);
      if (holder.fieldId() < column.fieldId()
          && name.equals(sources.get(holder.fieldId()))
          && !partitionNames.contains(ColumnNames.folded(name))) {
        put(
            NestedField.from(holder)
                .withName(firstName(name, holder.type(), found -> false))
                .build());
        idByName.remove(ColumnNames.folded(column.name()));
        put(NestedField.from(column).withName(name).build());
      }
    }

    private String firstName(String source, @Nullable Type type, Predicate<NestedField> mayTake) {
      return ColumnNames.choices(source, isTop, type == null ? null : ColumnNames.word(type))
          .filter(
              name ->
                  named(name)
                      .map(mayTake::test)
                      .orElseGet(
                          () -> !isTop || !partitionNames.contains(ColumnNames.folded(name))))
          .findFirst()
          .orElseThrow();
    }

    /** A column that someone added with SQL is filled once a field has its name. */
    private boolean canAdopt(NestedField field, Shape shape, Origin origin) {
      return field.fieldId() > LAST_RAW_ID
          && !sources.containsKey(field.fieldId())
          && Sources.isWritable(field)
          && Widening.suits(field.type(), shape, origin);
    }

    private NestedField update(NestedField field, Shape shape, Origin origin) {
      return put(NestedField.from(field).ofType(grow(field.type(), shape, origin)).build());
    }

    private NestedField put(NestedField field) {
      byId.put(field.fieldId(), field);
      idByName.put(ColumnNames.folded(field.name()), field.fieldId());
      return field;
    }

    private void own(int id, String source) {
      idsBySource.computeIfAbsent(source, unused -> new ArrayList<>()).add(id);
    }

    private Optional<NestedField> named(String name) {
      return Optional.ofNullable(idByName.get(ColumnNames.folded(name))).map(this::field);
    }

    private NestedField field(int id) {
      return Objects.requireNonNull(byId.get(id));
    }
  }
}
