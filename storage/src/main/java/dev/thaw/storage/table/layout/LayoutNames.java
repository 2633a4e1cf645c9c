package dev.thaw.storage.table.layout;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * One writer's layout, by the names of its columns. Where there are several, the first that exists
 * counts.
 *
 * @param columns a key or a value here holds the original bytes, if its type can
 * @param typed where a key or a value is decoded to. A value that is in neither is all other
 *     columns.
 * @param needs the columns that tell this writer from others, beside partition and offset
 * @param unless the columns that rule it out
 * @param metadata matches the writer's own columns, which are no part of a value
 * @param valueStandsAlone whether the value's column is just a field, once there are others beside
 *     it
 * @param losses what the writer does not keep, although there are columns for it
 */
record LayoutNames(
    String writer,
    Map<KafkaColumn, List<String>> columns,
    Map<KafkaColumn, List<String>> typed,
    List<String> needs,
    List<String> unless,
    String metadata,
    boolean valueStandsAlone,
    List<String> losses) {

  /** The columns {@code partition}, {@code offset} and so on, each after {@code prefix}. */
  static LayoutNames of(String writer, String prefix, KafkaColumn... prefixed) {
    Map<KafkaColumn, List<String>> columns = new EnumMap<>(KafkaColumn.class);
    for (KafkaColumn column : prefixed) {
      columns.put(column, List.of(prefix + column));
    }
    return new LayoutNames(
        writer,
        columns,
        Map.of(),
        List.of(),
        List.of(),
        prefix.isEmpty() ? "" : Pattern.quote(prefix) + ".*",
        false,
        List.of());
  }

  LayoutNames with(KafkaColumn column, String... names) {
    return new LayoutNames(
        writer,
        plus(columns, column, names),
        typed,
        needs,
        unless,
        metadata,
        valueStandsAlone,
        losses);
  }

  LayoutNames typed(KafkaColumn column, String... names) {
    return new LayoutNames(
        writer,
        columns,
        plus(typed, column, names),
        needs,
        unless,
        metadata,
        valueStandsAlone,
        losses);
  }

  /** A column that holds the bytes or the decoded form, as its type shows. */
  LayoutNames either(KafkaColumn column, String... names) {
    return with(column, names).typed(column, names);
  }

  LayoutNames needing(String... names) {
    return new LayoutNames(
        writer, columns, typed, List.of(names), unless, metadata, valueStandsAlone, losses);
  }

  LayoutNames unless(String... names) {
    return new LayoutNames(
        writer, columns, typed, needs, List.of(names), metadata, valueStandsAlone, losses);
  }

  LayoutNames valueStandsAlone(boolean alone) {
    return new LayoutNames(writer, columns, typed, needs, unless, metadata, alone, losses);
  }

  LayoutNames losing(String... lost) {
    return new LayoutNames(
        writer, columns, typed, needs, unless, metadata, valueStandsAlone, List.of(lost));
  }

  List<String> names(KafkaColumn column) {
    return columns.getOrDefault(column, List.of());
  }

  private static Map<KafkaColumn, List<String>> plus(
      Map<KafkaColumn, List<String>> map, KafkaColumn column, String... names) {
    Map<KafkaColumn, List<String>> more = new HashMap<>(map);
    more.put(column, List.of(names));
    return more;
  }
}
