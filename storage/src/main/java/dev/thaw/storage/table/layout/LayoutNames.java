package dev.thaw.storage.table.layout;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One writer's layout, by the names of its columns. Of several names for a column, the first that
 * exists counts. An instance is changed only while {@link KnownLayouts} builds it.
 */
final class LayoutNames {
  final String writer;

  /** The writer's own columns, which are no part of a value, match this pattern. */
  final String metadata;

  /** Whether the value's column becomes a mere field once there are other columns beside it. */
  boolean valueStandsAlone;

  /** What the writer does not keep, although the table has columns for it. */
  List<String> losses = List.of();

  private final Map<KafkaColumn, List<String>> columns = new EnumMap<>(KafkaColumn.class);
  private final Map<KafkaColumn, List<String>> typed = new EnumMap<>(KafkaColumn.class);
  private List<String> needed = List.of();
  private List<String> excluded = List.of();

  /** Starts with the columns {@code partition}, {@code offset} and so on, after {@code prefix}. */
  LayoutNames(String writer, String prefix, KafkaColumn... prefixed) {
    this.writer = writer;
    this.metadata = prefix.isEmpty() ? "" : Pattern.quote(prefix) + ".*";
    Stream.of(prefixed).forEach(column -> columns.put(column, List.of(prefix + column)));
  }

  /** A key or a value that is named here holds the original bytes, if its type can. */
  LayoutNames with(KafkaColumn column, String... names) {
    columns.put(column, List.of(names));
    return this;
  }

  /** Names a decoded key or value. A value with no column at all is made of all other columns. */
  LayoutNames typed(KafkaColumn column, String... names) {
    typed.put(column, List.of(names));
    return this;
  }

  /** Names a column that holds either the bytes or the decoded form, as its type shows. */
  LayoutNames either(KafkaColumn column, String... names) {
    return with(column, names).typed(column, names);
  }

  /** Names the columns, besides partition and offset, that tell this writer from others. */
  LayoutNames needing(String... names) {
    needed = List.of(names);
    return this;
  }

  LayoutNames unless(String... names) {
    excluded = List.of(names);
    return this;
  }

  LayoutNames withValueAlone() {
    valueStandsAlone = true;
    return this;
  }

  LayoutNames losing(String... lost) {
    losses = List.of(lost);
    return this;
  }

  List<String> names(KafkaColumn column) {
    return columns.getOrDefault(column, List.of());
  }

  List<String> typedNames(KafkaColumn column) {
    return typed.getOrDefault(column, List.of());
  }

  boolean matches(TableColumns table) {
    Predicate<String> exists = name -> table.firstNamed(name).isPresent();
    return names(KafkaColumn.PARTITION).stream().anyMatch(exists)
        && names(KafkaColumn.OFFSET).stream().anyMatch(exists)
        && needed.stream().allMatch(exists)
        && excluded.stream().noneMatch(exists);
  }
}
