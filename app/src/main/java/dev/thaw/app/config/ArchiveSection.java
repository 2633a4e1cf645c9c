package dev.thaw.app.config;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.storage.table.write.ValueStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;

/** Reads a topic's {@code archive:}. */
final class ArchiveSection {
  private static final Pattern TRANSFORM =
      Pattern.compile(
          "(?i)(?:(year|month|day|hour|identity)s?\\(|(bucket|truncate)\\(\\s*([1-9]\\d{0,8})\\s*,)\\s*([^(),]+?)\\s*\\)");

  private ArchiveSection() {}

  static ArchiveSettings read(
      YamlValue value,
      boolean hasCatalog,
      ColumnSettings columns,
      Set<ArchiverActivity> pausedEverywhere) {
    YamlBlock archive =
        value.mapping(
            "every",
            "from",
            "file-size",
            "store",
            "partition-by",
            "bloom-filters",
            "trim-kafka",
            "maintenance",
            "retention",
            "erase-within",
            "keep-snapshots",
            "pause");
    ArchiveSettings defaults = ArchiveSettings.DEFAULTS;
    return new ArchiveSettings(
        archive.get("every", every -> every.duration(Duration.ofMillis(100)), defaults.every()),
        archive
            .get("from")
            .filter(from -> !from.text().equalsIgnoreCase("earliest"))
            .map(ArchiveSection::from),
        archive.get("file-size", size -> size.size(64 << 10, 1 << 30), defaults.fileSize()),
        archive.get("store", store -> store(store, columns), defaults.store()),
        archive.get("partition-by").map(by -> partitionBy(by, columns.isTyped())),
        archive.get("bloom-filters").map(names -> bloomFilters(names, columns.isTyped())),
        archive.present("trim-kafka").map(trim -> trim(trim, hasCatalog)),
        maintenance(archive),
        Stream.concat(pausedEverywhere.stream(), paused(archive).stream()).collect(toSet()));
  }

  /** Reads the {@code pause} key of a block. */
  static Set<ArchiverActivity> paused(YamlBlock block) {
    return block.get("pause").stream()
        .flatMap(value -> value.items().stream())
        .map(item -> item.choice(ArchiverActivity.class))
        .collect(toSet());
  }

  private static Instant from(YamlValue value) {
    Instant from =
        TimeParser.parse(value.text())
            .orElseThrow(() -> value.expected("earliest or " + TimeParser.EXAMPLE));
    if (from.isAfter(Instant.now())) {
      throw value.expected("in the past");
    }
    return from;
  }

  private static ValueStore store(YamlValue value, ColumnSettings columns) {
    ValueStore store = value.choice(ValueStore.class);
    if (store == ValueStore.COLUMNS && !columns.value().isTyped()) {
      throw value.error(
          "cannot be `columns` for a value that has no format. Set `value:`, such as json");
    }
    return store;
  }

  private static TrimRule trim(YamlValue value, boolean hasCatalog) {
    YamlBlock trim = value.mapping("keep-records", "keep-time", "groups-using-thaw", "dry-run");
    if (trim.get("keep-records").isEmpty() && trim.get("keep-time").isEmpty()) {
      throw value.error("needs `keep-records` or `keep-time`");
    }
    if (!hasCatalog) {
      throw value.error(
          "needs `catalog` to be set: say where the only copy of your records will be");
    }
    return new TrimRule(
        trim.get("keep-records", YamlValue::count, 0L),
        trim.get("keep-time", time -> time.duration(Duration.ZERO), Duration.ZERO),
        trim.get("groups-using-thaw", ArchiveSection::texts, List.of()),
        // An empty value is an error, since it must not pass for permission to delete.
        trim.present("dry-run").map(YamlValue::flag).orElse(false));
  }

  private static Optional<MaintenanceSettings> maintenance(YamlBlock archive) {
    if (!archive.get("maintenance", YamlValue::flag, true)) {
      for (String key : List.of("retention", "erase-within", "keep-snapshots")) {
        if (archive.get(key).isPresent()) {
          archive.refuse(key, "cannot go with `maintenance: false`");
        }
      }
      return Optional.empty();
    }
    MaintenanceSettings defaults = MaintenanceSettings.DEFAULTS;
    return Optional.of(
        new MaintenanceSettings(
            archive.get("retention").map(time -> time.duration(Duration.ofSeconds(1))),
            archive.get(
                "erase-within",
                time -> time.duration(Duration.ofSeconds(8)),
                defaults.eraseWithin()),
            archive.get(
                "keep-snapshots",
                count -> (int) count.count(1, 100_000),
                defaults.keepSnapshots())));
  }

  private static List<PartitionBy> partitionBy(YamlValue value, boolean typed) {
    // YAML splits [bucket(16, id)] at the comma, so the items are joined and split again.
    String all = String.join(",", texts(value));
    List<PartitionBy> fields =
        Arrays.stream(all.split(",(?![^()]*\\))", -1))
            .filter(item -> !item.isBlank())
            .map(item -> field(value, item.strip()))
            .distinct()
            .toList();
    for (PartitionBy field : fields) {
      Types.NestedField column = ThawLayout.SCHEMA.caseInsensitiveFindField(field.column());
      if (column == null && !typed) {
        throw value.error(
            "names %s, but without `value`, `key` or `columns` the table has only the kafka_ columns"
                .formatted(field.column()));
      }
      if (column != null && !Transforms.fromString(field.transform()).canTransform(column.type())) {
        throw value.error(
            "cannot apply %s to %s, which is of type %s"
                .formatted(field.transform(), field.column(), column.type()));
      }
    }
    return fields;
  }

  private static PartitionBy field(YamlValue value, String text) {
    Matcher call = TRANSFORM.matcher(text);
    if (call.matches()) {
      String transform =
          call.group(1) != null ? call.group(1) : call.group(2) + "[" + call.group(3) + "]";
      return new PartitionBy(call.group(4), transform.toLowerCase(Locale.ROOT));
    }
    if (text.matches(".*[()].*")) {
      throw value.error(
          "must list columns, each alone or in year(), month(), day(), hour(), bucket(N, column) or truncate(N, column), not \"%s\""
              .formatted(text));
    }
    return new PartitionBy(text, "identity");
  }

  /** Typed columns come from the records, so only {@code thaw doctor} can check their names. */
  private static List<String> bloomFilters(YamlValue value, boolean typed) {
    List<String> names = texts(value);
    for (String name : names) {
      if (!typed && BloomFilterColumns.leaf(ThawLayout.SCHEMA, name).isEmpty()) {
        throw value.error(
            "names %s, but without `value`, `key` or `columns` the table has only the kafka_ columns. The nearest is %s"
                .formatted(
                    name, NearestWord.of(name, BloomFilterColumns.candidates(ThawLayout.SCHEMA))));
      }
    }
    return names;
  }

  private static List<String> texts(YamlValue value) {
    return value.items().stream().map(YamlValue::text).toList();
  }
}
