package dev.thaw.app.config;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.table.write.ValueStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Reads {@code namespace:} and {@code topics:}. */
final class TopicsSection {
  private static final String[] KEYS = {
    "name",
    "pattern",
    "include-compacted",
    "source",
    "table",
    "watermark",
    "on-hole",
    "delete-records",
    "earliest",
    "compression",
    "archive",
    "latest",
    "key",
    "value",
    "columns",
    "rebuild",
    "layout",
    "earlier-table",
    "partitions",
    "offsets",
    "timestamp",
    "as-of",
    "changes",
    "from",
    "where",
    "select",
    "sql"
  };

  /** Names are restricted because they become folder names. */
  private static final Pattern IDENTIFIER =
      Pattern.compile("[\\p{L}\\p{N}_$-]+(\\.[\\p{L}\\p{N}_$-]+)*");

  private enum SourceKind {
    KAFKA,
    TABLE,
    TOPIC
  }

  private TopicsSection() {}

  static TopicRules read(
      YamlBlock root, boolean hasCatalog, boolean hasRegistry, Set<ArchiverActivity> paused) {
    Namespace namespace =
        root.get("namespace", name -> Namespace.of(identifier(name)), Namespace.of("coldset"));
    Map<String, TopicRule> byName = new LinkedHashMap<>();
    Map<TableIdentifier, String> tables = new HashMap<>();
    Map<String, YamlBlock> entries = new LinkedHashMap<>();
    List<TopicRules.PatternRule> patterns = new ArrayList<>();
    for (YamlValue item : root.get("topics", YamlValue::list, List.<YamlValue>of())) {
      YamlBlock entry = item.mapping(KEYS);
      if (entry.get("name").isPresent() == entry.get("pattern").isPresent()) {
        throw item.error("needs either `name` or `pattern` in each item");
      }
      TopicRule rule = rule(entry, namespace, hasCatalog, hasRegistry, paused);
      if (entry.get("pattern").isPresent()) {
        entry.refuse("earlier-table", "cannot go with `pattern`");
        if (rule.archive().isPresent()) {
          entry.refuse(
              "table",
              "cannot go with `pattern` and `archive`: each topic needs a table of its own");
        }
        if (rule.tableTopic().isPresent()) {
          entry.refuse("source", "cannot be `table` with `pattern`: a table topic needs a name");
        }
        patterns.add(new TopicRules.PatternRule(pattern(entry.require("pattern")), rule));
        continue;
      }
      YamlValue name = entry.require("name");
      if (!TopicRules.LEGAL_NAME.matcher(name.text()).matches()) {
        throw name.expected(
            "a topic's name: letters, digits, dots, dashes and underscores. For several topics use"
                + " `pattern`");
      }
      if (byName.put(name.text(), rule) != null) {
        throw name.error("lists %s a second time".formatted(name.text()));
      }
      entries.put(name.text(), entry);
      TableIdentifier table = TopicRules.table(namespace, name.text(), rule);
      String other =
          rule.hasHistory() && rule.tableTopic().isEmpty() ? tables.put(table, name.text()) : null;
      if (other != null && !(mayShare(rule) && mayShare(requireNonNull(byName.get(other))))) {
        throw name.error(
            "%s would share table %s with %s. Set `table:` for one of them"
                .formatted(name.text(), table, other));
      }
    }
    TopicRules unfiltered = new TopicRules(namespace, byName, patterns, Map.of());
    return new TopicRules(namespace, byName, patterns, FilterSection.read(entries, unfiltered));
  }

  /** Only another writer's table can hold several topics, and only on purpose. */
  private static boolean mayShare(TopicRule rule) {
    return rule.table().isPresent() && rule.archive().isEmpty();
  }

  private static TopicRule rule(
      YamlBlock entry,
      Namespace namespace,
      boolean hasCatalog,
      boolean hasRegistry,
      Set<ArchiverActivity> paused) {
    ColumnSettings columns = ColumnsSection.read(entry, hasRegistry);
    Optional<SourceKind> source = entry.get("source").map(value -> value.choice(SourceKind.class));
    boolean isTable = source.equals(Optional.of(SourceKind.TABLE));
    boolean isFiltered = source.equals(Optional.of(SourceKind.TOPIC));
    FilterSection.checkKeys(entry, isFiltered, isTable);
    if (isFiltered) {
      entry.require("from");
    }
    if (isTable) {
      entry.refuse(
          List.of("archive", "earlier-table", "watermark", "on-hole", "earliest"),
          "cannot go with `source: table`: Kafka has none of its records");
      entry.refuse(
          List.of("key", "value", "columns"),
          "is for archiving. A table topic's records are set by `rebuild`");
    } else {
      entry.refuse(TableTopicSection.KEYS, "goes only with `source: table`");
    }
    if (source.equals(Optional.of(SourceKind.KAFKA))) {
      entry.refuse(
          List.of("archive", "table", "earlier-table", "layout", "rebuild", "compression"),
          "cannot go with `source: kafka`, which means that there is no table");
    }
    if (entry.get("archive", YamlValue::entries, Map.of()).containsKey("retention")) {
      entry.refuse(
          "earlier-table",
          "cannot go with `archive.retention`, which would leave a hole between the two tables");
    }
    Optional<ArchiveSettings> archive =
        entry
            .present("archive")
            .map(value -> ArchiveSection.read(value, hasCatalog, columns, paused));
    Optional<List<String>> latestKey = LatestSection.read(entry, columns);
    // A value that is stored once needs a column for every field, and so does a change event.
    boolean needsAllFields =
        archive.filter(settings -> settings.store() == ValueStore.COLUMNS).isPresent()
            || (latestKey.isPresent() && LatestSection.readsEventRow(columns));
    ColumnSettings typed = needsAllFields ? columns.withOtherFields() : columns;
    return new TopicRule(
        source.isEmpty() || isTable,
        entry.get("table").map(value -> table(value, namespace)),
        entry.get("earlier-table").map(value -> table(value, namespace)),
        LayoutSection.read(entry),
        entry.present("rebuild").map(value -> RebuildSection.read(value, hasRegistry)),
        isTable ? Optional.of(TableTopicSection.read(entry, namespace)) : Optional.empty(),
        new ServedTopic.Policy(
            choice(entry, "watermark", ServedTopic.Watermark.BROKER_START),
            choice(entry, "on-hole", ServedTopic.OnHole.SKIP),
            choice(entry, "delete-records", ServedTopic.DeleteRecords.REFUSE),
            choice(entry, "earliest", ServedTopic.Earliest.ARCHIVE),
            choice(entry, "compression", ServedTopic.Compression.AUTO)),
        archive,
        latestKey,
        latestKey.isPresent() ? typed.forLatestRows() : typed,
        entry.get("include-compacted", YamlValue::flag, false),
        isFiltered ? SqlRule.HIDDEN : SqlRule.read(entry));
  }

  private static <E extends Enum<E>> E choice(YamlBlock entry, String key, E fallback) {
    return entry.get(key, value -> value.choice(fallback.getDeclaringClass()), fallback);
  }

  private static Pattern pattern(YamlValue value) {
    try {
      return Pattern.compile(value.text());
    } catch (PatternSyntaxException e) {
      throw value.error("is not a regular expression: " + e.getDescription());
    }
  }

  static TableIdentifier table(YamlValue value, Namespace namespace) {
    String[] levels = identifier(value);
    return levels.length == 1
        ? TableIdentifier.of(namespace, levels[0])
        : TableIdentifier.of(levels);
  }

  private static String[] identifier(YamlValue value) {
    if (!IDENTIFIER.matcher(value.text()).matches()) {
      throw value.expected("names of letters, digits, dashes and underscores, joined by dots");
    }
    return value.text().split("\\.", -1);
  }
}
