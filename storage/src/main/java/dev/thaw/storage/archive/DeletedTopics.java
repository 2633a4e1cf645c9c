package dev.thaw.storage.archive;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the tables that a pattern's topics have left behind. Kafka no longer lists those topics, so
 * only the catalog can name them. For one thread.
 */
final class DeletedTopics {
  private static final Logger LOG = LoggerFactory.getLogger(DeletedTopics.class);

  private final Namespace namespace;
  private final Function<Set<String>, List<ArchivedTopic>> archived;

  /** The topic that each other table of the namespace holds, so that none is loaded twice. */
  private final Map<TableIdentifier, Optional<String>> topicOf = new HashMap<>();

  DeletedTopics(Namespace namespace, Function<Set<String>, List<ArchivedTopic>> archived) {
    this.namespace = namespace;
    this.archived = archived;
  }

  List<ArchivedTopic> find(Catalog catalog, Set<String> existing) {
    Set<TableIdentifier> others = new HashSet<>(tables(catalog));
    archived.apply(existing).forEach(topic -> others.remove(topic.table()));
    topicOf.keySet().retainAll(others);
    others.stream().filter(id -> !topicOf.containsKey(id)).forEach(id -> load(catalog, id));
    Set<String> gone =
        topicOf.values().stream()
            .flatMap(Optional::stream)
            .filter(name -> !existing.contains(name))
            .collect(toSet());
    return archived.apply(gone).stream()
        .filter(topic -> Optional.of(topic.name()).equals(topicOf.get(topic.table())))
        .toList();
  }

  private List<TableIdentifier> tables(Catalog catalog) {
    try {
      return catalog.listTables(namespace);
    } catch (NoSuchNamespaceException e) {
      return List.of();
    }
  }

  /** A table that cannot be loaded may be anyone's, so it is skipped and the search goes on. */
  private void load(Catalog catalog, TableIdentifier id) {
    try {
      topicOf.put(
          id,
          Optional.of(catalog.loadTable(id))
              .filter(TopicIdentity::isRecordedIn)
              .map(table -> TopicIdentity.of(table).topic()));
    } catch (RuntimeException e) {
      LOG.warn(
          "Cannot tell whether table {} is that of a deleted topic, and needs maintenance: {}",
          id,
          ErrorCauses.describe(e));
    }
  }
}
