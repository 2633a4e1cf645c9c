package dev.thaw.proxy.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.SchemaHints;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.contents.ReadSettings;
import dev.thaw.storage.layout.ThawLayout;
import dev.thaw.storage.rebuild.RebuildSettings;
import dev.thaw.storage.source.TopicTable;
import dev.thaw.storage.sql.Listing;
import dev.thaw.storage.view.Listed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Reads {@code tables:}, and gives them and the topics their names in SQL. */
final class ListingSection {
  private final Map<String, Listed> named = new HashMap<>();

  private ListingSection() {}

  static Listing read(Mapping root, Topics topics) {
    ListingSection section = new ListingSection();
    boolean hasPattern = false;
    for (Value item : root.get("topics").map(Value::list).orElse(List.of())) {
      Value name = item.entries().get("name");
      if (name == null || name.isNull()) {
        hasPattern = true;
      } else {
        listed(topics, name.text(), true)
            .ifPresent(listed -> section.add(listed, name, "`sql: {name: ...}` or `sql: false`"));
      }
    }
    for (Value item : root.get("tables").map(Value::list).orElse(List.of())) {
      section.add(table(item, topics.namespace()), item, "`name`");
    }
    return new Listing(
        Map.copyOf(section.named),
        hasPattern
            ? Optional.of(
                topic -> topics.isNamed(topic) ? Optional.empty() : listed(topics, topic, false))
            : Optional.empty());
  }

  private void add(Listed listed, Value where, String remedy) {
    Listed other = named.put(listed.name(), listed);
    if (other != null && !other.equals(listed)) {
      throw where.error(
          "would be the second %s in SQL. Give one of them %s".formatted(listed.name(), remedy));
    }
  }

  private static Listed table(Value item, Namespace namespace) {
    Optional<Mapping> block =
        Optional.of(item).filter(Value::isBlock).map(value -> value.mapping("name", "table"));
    Optional<Value> name = block.flatMap(entry -> entry.get("name"));
    Optional<Value> table = block.isPresent() ? block.get().get("table") : Optional.of(item);
    TableIdentifier id =
        TopicsSection.table(
            table
                .or(() -> name)
                .orElseThrow(() -> item.error("needs `table` or `name` in each item")),
            namespace);
    return Listed.ofTable(
        name.filter(given -> table.isPresent())
            .map(SqlRule::name)
            .orElse(ThawLayout.tableName(id.name())),
        id);
  }

  private static Optional<Listed> listed(Topics topics, String topic, boolean named) {
    return topics
        .rule(topic)
        .filter(rule -> rule.sql().visible())
        .map(
            rule -> {
              String name = rule.sql().name().orElse(ThawLayout.tableName(topic));
              Optional<TopicTable> table = topics.served(topic).map(ServedTopic::source);
              return rule.tableTopic().isPresent()
                  ? Listed.ofTable(name, table.orElseThrow().id())
                  : new Listed(
                      name,
                      Optional.of(
                          new Listed.Topic(
                              topic,
                              named,
                              rule.archive().isPresent(),
                              table.map(TopicTable::settings).orElse(ReadSettings.DEFAULTS),
                              columns(rule),
                              rule.earlierTable(),
                              rule.sql().skipEarlierTable(),
                              rule.eraseWithin())),
                      table.map(TopicTable::id));
            });
  }

  /** A table whose records are rebuilt in some format was written from that format. */
  private static ColumnSettings columns(TopicRule rule) {
    if (rule.archive().isPresent() || rule.rebuild().isEmpty()) {
      return rule.columns();
    }
    RebuildSettings rebuild = rule.rebuild().get();
    return new ColumnSettings(
        orRebuilt(rule.columns().key(), rebuild.key()),
        orRebuilt(rule.columns().value(), rebuild.value()),
        rule.columns().columns());
  }

  private static PayloadSettings orRebuilt(
      PayloadSettings given, Optional<RebuildSettings.Part> rebuilt) {
    return given.isTyped()
        ? given
        : rebuilt
            .filter(RebuildSettings.Part::prefix)
            .flatMap(
                part ->
                    part.format()
                        .map(
                            format ->
                                new PayloadSettings(
                                    format,
                                    Optional.empty(),
                                    Optional.empty(),
                                    new SchemaHints(
                                        Map.of(), part.subject(), part.message(), true))))
            .orElse(given);
  }
}
