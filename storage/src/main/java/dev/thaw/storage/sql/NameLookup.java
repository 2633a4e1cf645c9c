package dev.thaw.storage.sql;

import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.sql.view.ViewResources;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.jspecify.annotations.Nullable;

/** Finds which topics and tables exist. It fetches each list at most once, when first needed. */
final class NameLookup {
  private final ViewResources resources;
  private final Map<Namespace, Set<TableIdentifier>> tables = new HashMap<>();
  private @Nullable Set<String> topics;

  NameLookup(ViewResources resources) {
    this.resources = resources;
  }

  Set<String> topics() {
    if (topics == null) {
      topics =
          AdminFutures.get(
              resources.admin().listTopics(new ListTopicsOptions().listInternal(true)).names(),
              "list Kafka's topics");
    }
    return topics;
  }

  boolean has(ViewKind view, ViewDefinition definition) {
    return (view != ViewKind.HOTSET
            && definition
                .table()
                .filter(id -> tables.computeIfAbsent(id.namespace(), this::list).contains(id))
                .isPresent())
        || (view != ViewKind.COLDSET
            && definition.topic().filter(topic -> topics().contains(topic.name())).isPresent());
  }

  private Set<TableIdentifier> list(Namespace namespace) {
    try {
      return Set.copyOf(resources.catalog().get().listTables(namespace));
    } catch (NoSuchNamespaceException e) {
      return Set.of();
    }
  }
}
