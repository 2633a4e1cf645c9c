package dev.thaw.codec.columns.table;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** The fields of one struct, or of the table, while a {@link SchemaEvolution} changes them. */
final class StructFields {
  /** The raw columns have the first ids, whatever they have since been renamed to. */
  private static final int LAST_RAW_ID = 10;

  private final SchemaEvolution evolution;
  private final boolean isTop;
  private final Map<Integer, NestedField> byId = new LinkedHashMap<>();
  private final Map<String, Integer> idByName = new HashMap<>();
  private final Map<String, SortedSet<Integer>> idsBySource = new LinkedHashMap<>();

  /** The names that replacements are waiting for. */
  private final Set<String> reserved = new HashSet<>();

  StructFields(SchemaEvolution evolution, List<NestedField> fields, boolean isTop) {
    this.evolution = evolution;
    this.isTop = isTop;
    for (NestedField field : fields) {
      put(field);
      Optional.ofNullable(evolution.sources.get(field.fieldId()))
          .ifPresent(source -> own(field, source));
      pending(field).ifPresent(replacement -> reserved.add(ColumnNames.folded(replacement.name())));
    }
  }

  Types.StructType struct() {
    return Types.StructType.of(List.copyOf(byId.values()));
  }

  List<String> sources() {
    return List.copyOf(idsBySource.keySet());
  }

  /** Returns the source's fields, oldest first: one for each kind of value that it has had. */
  List<NestedField> filledBy(String source) {
    return idsBySource.getOrDefault(source, Collections.emptySortedSet()).stream()
        .map(id -> requireNonNull(byId.get(id)))
        .toList();
  }

  /** Returns the name that the field has, or will have once it is filled. */
  String nameOf(NestedField field) {
    return pending(field).map(ColumnReplacement::name).orElse(field.name());
  }

  boolean isPartitionName(String name) {
    return isTop && evolution.partitionNames.contains(ColumnNames.folded(name));
  }

  void grow(NestedField field, ValueShape shape) {
    put(NestedField.from(field).ofType(evolution.grow(field.type(), shape)).build());
  }

  /**
   * Adds a field, or adopts one that someone added with SQL if it has the right name and {@code
   * mayAdopt} accepts its type.
   */
  void add(String source, ValueShape shape, Predicate<Type> mayAdopt) {
    Type type = evolution.initialType(shape);
    String suffix = idsBySource.containsKey(source) ? ColumnNames.typeSuffix(type) : null;
    Predicate<NestedField> adopts = found -> isUnowned(found) && mayAdopt.test(found.type());
    String name =
        ColumnNames.choices(source, isTop, suffix)
            .filter(choice -> named(choice).map(adopts::test).orElseGet(() -> isFree(choice)))
            .findFirst()
            .orElseThrow();
    NestedField field =
        named(name).orElseGet(() -> NestedField.optional(evolution.nextId(), name, type));
    fill(field, source, shape);
  }

  /**
   * Adds a field for the values of all the old ones. It will take the name of the first. Until then
   * no field has that name, because a query that fails is better than one that lacks values.
   *
   * @param dropsOld whether the old fields are then dropped, where that is allowed
   */
  void replace(List<NestedField> old, String source, ValueShape shape, boolean dropsOld) {
    NestedField holder = old.get(0);
    String name = nameOf(holder);
    Type type = evolution.initialType(shape);
    NestedField next =
        NestedField.optional(evolution.nextId(), freeName(name + ColumnNames.PENDING), type);
    if (!fill(next, source, shape)) {
      return;
    }
    List<Integer> replaces = new ArrayList<>();
    List<Integer> drops = new ArrayList<>();
    for (NestedField field : old) {
      replaces.add(field.fieldId());
      Optional<ColumnReplacement> unfinished = pending(field);
      unfinished.ifPresent(earlier -> drops.addAll(earlier.drops()));
      // A rollback can bring back files that have only a field from long ago.
      Optional.ofNullable(evolution.replacements.remove(field.fieldId()))
          .ifPresent(earlier -> replaces.addAll(earlier.replaces()));
      retire(field, source);
      boolean mayGo =
          !evolution.isPermanent(field) && !NameHandover.isPinned(evolution.base, field.fieldId());
      if (mayGo && (dropsOld || unfinished.isPresent())) {
        drops.add(field.fieldId());
      }
    }
    if (holder.name().equals(name)) {
      rename(holder, freeName(name + "_" + ColumnNames.typeSuffix(holder.type())));
    }
    // Engines take a column with a partition field's name for the source of that field.
    String wanted =
        isPartitionName(name) ? freeName(name + "_" + ColumnNames.typeSuffix(type)) : name;
    reserved.add(ColumnNames.folded(wanted));
    boolean isDeclared = ShapeInference.isDeclared(shape);
    long sequence = evolution.base.lastSequenceNumber();
    evolution.replacements.put(
        next.fieldId(),
        new ColumnReplacement(next.fieldId(), wanted, isDeclared, replaces, drops, sequence, 0));
  }

  /** Makes the field a former one, which gets only the values that happen to fit it. */
  void retire(NestedField field, String source) {
    evolution.sources.remove(field.fieldId());
    evolution.formers.put(field.fieldId(), source);
    requireNonNull(idsBySource.get(source)).remove(field.fieldId());
  }

  /** Returns false, and adds nothing, if there is no room for any field inside this one. */
  private boolean fill(NestedField field, String source, ValueShape shape) {
    // The field counts against the limits before the fields inside it do.
    evolution.sources.put(field.fieldId(), source);
    evolution.fieldsInColumn++;
    NestedField grown = NestedField.from(field).ofType(evolution.grow(field.type(), shape)).build();
    if (!ColumnSources.isWritable(grown)) {
      evolution.sources.remove(field.fieldId());
      return false;
    }
    own(grown, source);
    put(grown);
    return true;
  }

  private Optional<ColumnReplacement> pending(NestedField field) {
    return Optional.ofNullable(evolution.replacements.get(field.fieldId()))
        .filter(ColumnReplacement::pending);
  }

  private boolean isUnowned(NestedField field) {
    return field.fieldId() > LAST_RAW_ID
        && !evolution.sources.containsKey(field.fieldId())
        && !evolution.formers.containsKey(field.fieldId())
        && ColumnSources.isWritable(field);
  }

  private String freeName(String stem) {
    return ColumnNames.firstFree(stem, this::isFree);
  }

  private boolean isFree(String name) {
    return named(name).isEmpty()
        && !reserved.contains(ColumnNames.folded(name))
        && !isPartitionName(name);
  }

  private void rename(NestedField field, String name) {
    idByName.remove(ColumnNames.folded(field.name()));
    put(NestedField.from(field).withName(name).build());
  }

  private void put(NestedField field) {
    byId.put(field.fieldId(), field);
    idByName.put(ColumnNames.folded(field.name()), field.fieldId());
  }

  private void own(NestedField field, String source) {
    evolution.sources.put(field.fieldId(), source);
    idsBySource.computeIfAbsent(source, unused -> new TreeSet<>()).add(field.fieldId());
  }

  private Optional<NestedField> named(String name) {
    return Optional.ofNullable(idByName.get(ColumnNames.folded(name))).map(byId::get);
  }
}
