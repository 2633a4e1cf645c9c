package dev.thaw.app.config;

import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.sql.settings.SqlListing;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Reads {@code tables:}, and gives each of those tables and each topic its name in SQL. */
final class ListingSection {
  private final Map<String, ViewDefinition> named = new HashMap<>();

  private ListingSection() {}

  static SqlListing read(YamlBlock root, TopicRules topics) {
    ListingSection section = new ListingSection();
    boolean hasPattern = false;
    for (YamlValue item : root.get("topics", YamlValue::list, List.<YamlValue>of())) {
      YamlValue name = item.entries().get("name");
      if (name == null || name.isNull()) {
        hasPattern = true;
      } else {
        definition(topics, name.text(), true)
            .ifPresent(view -> section.add(view, name, "`sql: {name: ...}` or `sql: false`"));
      }
    }
    for (YamlValue item : root.get("tables", YamlValue::list, List.<YamlValue>of())) {
      section.add(table(item, topics.namespace()), item, "`name`");
    }
    return new SqlListing(
        Map.copyOf(section.named),
        hasPattern
            ? Optional.of(
                topic ->
                    topics.isNamed(topic) ? Optional.empty() : definition(topics, topic, false))
            : Optional.empty(),
        topics.showsLatestRows());
  }

  private void add(ViewDefinition view, YamlValue where, String remedy) {
    ViewDefinition other = named.put(view.name(), view);
    if (other != null && !other.equals(view)) {
      throw where.error(
          "would be the second %s in SQL. Give one of them %s".formatted(view.name(), remedy));
    }
  }

  private static ViewDefinition table(YamlValue item, Namespace namespace) {
    Optional<YamlBlock> block =
        Optional.of(item).filter(YamlValue::isBlock).map(value -> value.mapping("name", "table"));
    Optional<YamlValue> name = block.flatMap(entry -> entry.get("name"));
    Optional<YamlValue> table = block.isPresent() ? block.get().get("table") : Optional.of(item);
    TableIdentifier id =
        TopicsSection.table(
            table
                .or(() -> name)
                .orElseThrow(() -> item.error("needs `table` or `name` in each item")),
            namespace);
    return ViewDefinition.ofTable(
        name.filter(given -> table.isPresent())
            .map(SqlRule::name)
            .orElse(ThawLayout.tableName(id.name())),
        id);
  }

  private static Optional<ViewDefinition> definition(
      TopicRules topics, String topic, boolean named) {
    TopicRule rule = topics.rule(topic).orElse(null);
    if (rule == null || !rule.sql().visible()) {
      return Optional.empty();
    }
    String name = rule.sql().name().orElse(ThawLayout.tableName(topic));
    Optional<TableBinding> table = topics.served(topic).map(ServedTopic::source);
    if (rule.tableTopic().isPresent()) {
      return Optional.of(ViewDefinition.ofTable(name, table.orElseThrow().id()));
    }
    ViewDefinition.Topic source =
        new ViewDefinition.Topic(
            topic,
            named,
            rule.archive().isPresent(),
            table.map(TableBinding::settings).orElse(ReadSettings.DEFAULTS),
            rule.formats(),
            rule.earlierTable(),
            rule.sql().skipEarlierTable(),
            rule.eraseWithin(),
            table.map(TableBinding::id).flatMap(rule::latest));
    return Optional.of(new ViewDefinition(name, Optional.of(source), table.map(TableBinding::id)));
  }
}
