package dev.thaw.app.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.FieldSelection;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.ConditionException;
import dev.thaw.storage.condition.ConditionParser;
import dev.thaw.storage.replay.filter.RecordPart;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads {@code from}, {@code where} and {@code select}, once every topic's rule is known. */
final class FilterSection {
  private static final List<String> REFUSED =
      List.of(
          "pattern",
          "archive",
          "table",
          "earlier-table",
          "layout",
          "rebuild",
          "watermark",
          "on-hole",
          "delete-records",
          "include-compacted",
          "sql");

  private FilterSection() {}

  /** Refuses the keys that do not fit the entry's kind. */
  static void checkKeys(YamlBlock entry, boolean isFiltered, boolean isTable) {
    if (isFiltered) {
      entry.refuse(
          REFUSED, "cannot go with `source: topic`. Set it on the topic that `from` names");
      return;
    }
    entry.refuse("from", "goes only with `source: topic`");
    entry.refuse(
        "select",
        isTable
            ? "goes only with `source: topic`. A table topic's fields are set by `rebuild`"
            : "goes only with `source: topic`");
    if (!isTable) {
      entry.refuse(
          "where",
          "goes only with `source: topic` or `source: table`. Add an entry with `from` for the"
              + " filtered topic");
    }
  }

  /** Returns the entries that filter, by name. */
  static Map<String, FilteredTopic> read(Map<String, YamlBlock> entries, TopicRules rules) {
    Map<String, FilteredTopic> filtered = new LinkedHashMap<>();
    entries.forEach(
        (name, entry) -> {
          if (entry.present("from").isPresent()) {
            filtered.put(name, fromTopic(name, entry, entries, rules));
          } else if (entry.present("where").isPresent() && !hasChanges(name, rules)) {
            filtered.put(
                name,
                rules.filter(name, name, where(entry), Optional.empty(), rules.formats(name)));
          }
        });
    return filtered;
  }

  private static FilteredTopic fromTopic(
      String name, YamlBlock entry, Map<String, YamlBlock> entries, TopicRules rules) {
    YamlValue from = entry.require("from");
    String source = from.text();
    Optional<YamlBlock> sourceEntry = Optional.ofNullable(entries.get(source));
    if (!TopicRules.LEGAL_NAME.matcher(source).matches()) {
      throw from.expected("a topic's name");
    } else if (sourceEntry.flatMap(other -> other.present("from")).isPresent()) {
      throw from.error("names a filtered topic. Name its source, and join the conditions with AND");
    } else if (entry.present("where").isEmpty() && entry.present("select").isEmpty()) {
      throw from.error(
          "needs `where` or `select` beside it, or the topic would show all of " + source);
    }
    ColumnSettings formats = formats(entry, name, source, rules);
    Condition where =
        new Condition.All(
            List.of(
                where(entry),
                sourceEntry
                    .filter(other -> !hasChanges(source, rules))
                    .map(FilterSection::where)
                    .orElse(Condition.constant(true))));
    FilteredTopic topic =
        rules.filter(
            name,
            source,
            where,
            entry.present("select").map(given -> select(entry.require("select"), formats)),
            formats);
    try {
      TopicRules.requireFormat(topic.filter());
    } catch (ConditionException e) {
      throw entry.require("where").error(e.getMessage());
    }
    if (hasChanges(source, rules) && !topic.filter().keepsKeysWhole()) {
      throw from.error(
          "names a topic with `changes`, and consumers would keep a key that stops matching or is"
              + " deleted. So `where` may name only kafka_key, kafka_key_decoded and"
              + " kafka_partition, and `select` must have kafka_key. For other conditions, serve"
              + " the table again with `changes` and `where`");
    }
    return topic;
  }

  /** Such a topic's own {@code where} has been applied before its records got their offsets. */
  private static boolean hasChanges(String topic, TopicRules rules) {
    return rules.served(topic).filter(served -> served.source().hasChanges()).isPresent();
  }

  private static ColumnSettings formats(
      YamlBlock entry, String name, String source, TopicRules rules) {
    TopicRule own = rules.rule(name).orElseThrow();
    if (rules
        .rule(source)
        .filter(rule -> rule.columns().isTyped() || rule.archive().isPresent())
        .isPresent()) {
      entry.refuse(
          List.of("key", "value", "columns"),
          "belongs to the entry of %s, whose records these are".formatted(source));
    }
    return own.columns().isTyped() ? own.columns() : rules.formats(source);
  }

  /** An empty {@code where} is refused, since it would let every record through. */
  static Condition where(YamlBlock entry) {
    if (entry.present("where").isEmpty()) {
      return Condition.constant(true);
    }
    YamlValue where = entry.require("where");
    try {
      Condition parsed = ConditionParser.parse(where.text());
      RecordPart.requireFit(parsed);
      return parsed;
    } catch (ConditionException e) {
      throw where.error(e.getMessage());
    }
  }

  private static FieldSelection select(YamlValue value, ColumnSettings formats) {
    try {
      return FieldSelection.parse(
          value.commaSeparated().stream().map(YamlValue::text).toList(), formats);
    } catch (IllegalArgumentException e) {
      throw value.error(String.valueOf(e.getMessage()));
    }
  }
}
