package dev.thaw.app.config;

import dev.thaw.storage.table.layout.KafkaColumn;
import dev.thaw.storage.table.layout.KnownLayouts;
import dev.thaw.storage.table.layout.LayoutSettings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads a topic's {@code layout:} and {@code timestamp:}. */
final class LayoutSection {
  private static final String WRITER = "writer";
  private static final String TOPIC_NAME = "topic-name";

  private LayoutSection() {}

  static LayoutSettings read(YamlBlock entry) {
    Map<KafkaColumn, String> columns = new EnumMap<>(KafkaColumn.class);
    entry.get("timestamp").ifPresent(column -> columns.put(KafkaColumn.TIMESTAMP, column.text()));
    Optional<YamlValue> layout = entry.get("layout");
    if (layout.filter(YamlValue::isBlock).isEmpty()) {
      return new LayoutSettings(layout.map(LayoutSection::writer), columns, Optional.empty());
    }
    List<String> keys = new ArrayList<>(List.of(WRITER, TOPIC_NAME));
    Arrays.stream(KafkaColumn.values()).forEach(column -> keys.add(column.toString()));
    YamlBlock block = layout.orElseThrow().mapping(keys.toArray(String[]::new));
    for (KafkaColumn column : KafkaColumn.values()) {
      Optional<YamlValue> name = block.get(column.toString());
      if (name.isPresent() && columns.put(column, name.get().text()) != null) {
        throw name.get().error("is also set by `timestamp`");
      }
    }
    if (columns.containsKey(KafkaColumn.OFFSET)) {
      block.refuse(WRITER, "cannot go with `offset`, which starts a layout of your own");
    }
    return new LayoutSettings(
        block.get(WRITER).map(LayoutSection::writer),
        columns,
        block.get(TOPIC_NAME).map(YamlValue::text));
  }

  private static String writer(YamlValue value) {
    String name = value.text().toLowerCase(Locale.ROOT);
    if (!KnownLayouts.writers().contains(name)) {
      throw value.expected(
          "one of %s, or a block that names the columns"
              .formatted(String.join(", ", KnownLayouts.writers())));
    }
    return name;
  }
}
