package dev.thaw.app.config;

import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;

/** Reads the keys that go with {@code source: table}. */
final class TableTopicSection {
  static final List<String> KEYS =
      List.of("partitions", "offsets", "timestamp", "as-of", "changes");

  private static final int MAX_PARTITIONS = 10_000;

  private TableTopicSection() {}

  static TableTopicSettings read(YamlBlock entry, Namespace namespace) {
    return new TableTopicSettings(
        entry.get(
            "partitions",
            count -> OptionalInt.of((int) count.count(1, MAX_PARTITIONS)),
            OptionalInt.empty()),
        entry.get("offsets").map(TableTopicSection::offsets),
        entry.present("as-of").map(TableTopicSection::asOf),
        namespace,
        ChangesSection.read(entry));
  }

  private static OffsetSource offsets(YamlValue value) {
    if (value.isBlock()) {
      return new OffsetSource(
          OffsetSource.Kind.COLUMN, value.mapping("column").require("column").text());
    }
    String word = value.text().toLowerCase(Locale.ROOT).replace('_', '-');
    return Stream.of(
            OffsetSource.Kind.KAFKA_COLUMNS,
            OffsetSource.Kind.ROW_IDS,
            OffsetSource.Kind.APPEND_ORDER)
        .map(OffsetSource::of)
        .filter(offsets -> offsets.toString().equals(word))
        .findFirst()
        .orElseThrow(
            () -> value.expected("kafka-columns, row-ids, append-order or {column: NAME}"));
  }

  private static AsOf asOf(YamlValue value) {
    YamlBlock block = value.isBlock() ? value.mapping("snapshot", "time", "tag", "branch") : null;
    if (block == null || block.entries().size() != 1) {
      throw value.error(
          "needs exactly one of {snapshot: ID}, {time: TIME}, {tag: NAME} and {branch: NAME}");
    }
    String key = block.entries().keySet().iterator().next();
    YamlValue given = block.require(key);
    return switch (key) {
      case "snapshot" -> snapshot(given);
      case "time" ->
          new AsOf.Time(
              TimeParser.parse(given.text()).orElseThrow(() -> given.expected(TimeParser.EXAMPLE)));
      default -> new AsOf.Ref(given.text(), key.equals("tag"));
    };
  }

  private static AsOf snapshot(YamlValue value) {
    try {
      return new AsOf.SnapshotId(Long.parseLong(value.text()));
    } catch (NumberFormatException e) {
      throw value.expected("a snapshot's id");
    }
  }
}
