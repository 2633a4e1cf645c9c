package dev.thaw.storage.table.layout;

import static java.util.stream.Collectors.joining;

import dev.thaw.storage.failure.UnusableTableException;
import java.util.List;
import java.util.Optional;

/** Detects a table's layout from its columns and the config. */
public final class LayoutDetector {
  private LayoutDetector() {}

  /** Finds the layout of another writer's table, which must say which rows are the topic's. */
  public static BoundLayout foreign(
      TableColumns columns, LayoutSettings settings, boolean needsTopicColumn, String topic) {
    BoundLayout found = require(columns, settings, topic);
    if (found.layout().partition() == TableLayout.ABSENT) {
      throw new UnusableTableException(
          "table %s needs `layout.partition`: an offset alone does not say where a row was"
              .formatted(columns.table()));
    }
    if (needsTopicColumn && found.layout().topic().isEmpty()) {
      throw new UnusableTableException(
          "table %s has no topic column, so nothing says that its rows are those of %s. Name that column in `layout.topic`, or give the table to this topic alone, in an entry with `name:`"
              .formatted(columns.table(), topic));
    }
    return found;
  }

  /** Finds the layout of a table that has partition and offset columns, or throws. */
  public static BoundLayout require(TableColumns table, LayoutSettings settings, String topic) {
    Optional<BoundLayout> found = find(table, settings, topic);
    if (found.isEmpty()) {
      String sought =
          settings.writer().map("of the layout %s"::formatted).orElse("that Thaw knows");
      throw new UnusableTableException(
          "table %s has no partition and offset columns %s. Name them, as in `layout: {partition: meta.part, offset: meta.pos, value: payload}`, or serve the table as a topic of its own with `source: table`"
              .formatted(table.table(), sought));
    }
    return found.get();
  }

  public static Optional<BoundLayout> find(
      TableColumns table, LayoutSettings settings, String topic) {
    if (settings.columns().containsKey(KafkaColumn.OFFSET)) {
      return Optional.of(named(table, settings, topic));
    }
    List<LayoutNames> matches =
        KnownLayouts.ALL.stream()
            .filter(names -> settings.writer().map(names.writer::equals).orElse(true))
            .filter(names -> names.matches(table))
            .toList();
    if (matches.size() > 1) {
      String columns =
          matches.stream()
              .map(names -> names.names(KafkaColumn.OFFSET).get(0) + " (" + names.writer + ")")
              .collect(joining(", "));
      throw new UnusableTableException(
          "table %s has the offset columns of several layouts: %s. Set `layout:` to one of these names, or name the columns there"
              .formatted(table.table(), columns));
    }
    return matches.stream()
        .findFirst()
        .map(names -> new LayoutBinder(table, names, settings, topic).bind());
  }

  /** Binds only the columns that the config names. All others make up the value. */
  public static BoundLayout named(TableColumns table, LayoutSettings settings, String topic) {
    return new LayoutBinder(table, new LayoutNames("custom", ""), settings, topic).bind();
  }
}
