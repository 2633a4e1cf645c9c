package dev.thaw.storage.commit;

import dev.thaw.storage.layout.ThawLayout;
import dev.thaw.storage.layout.UnusableTableException;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.progress.ProgressFormat;
import dev.thaw.storage.topic.SourceTopic;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;

/** Creates a topic's table and its namespace, whoever else is doing the same. */
public final class NewTable {
  private NewTable() {}

  /**
   * With {@code from}, each partition's archive starts at its first record of that time or later.
   */
  public static void createIfMissing(
      Catalog catalog, TableIdentifier id, SourceTopic topic, Optional<Instant> from) {
    createIfMissing(catalog, id, () -> create(catalog, id, topic, from));
  }

  public static void createIfMissing(Catalog catalog, TableIdentifier id, Runnable create) {
    if (!catalog.tableExists(id)) {
      if (catalog instanceof SupportsNamespaces namespaces) {
        createNamespaceIfMissing(namespaces, id.namespace());
      }
      unlessRaced(create, () -> catalog.tableExists(id));
    }
  }

  public static void createNamespaceIfMissing(SupportsNamespaces catalog, Namespace namespace) {
    if (!catalog.namespaceExists(namespace)) {
      unlessRaced(
          () -> catalog.createNamespace(namespace), () -> catalog.namespaceExists(namespace));
    }
  }

  private static void create(
      Catalog catalog, TableIdentifier id, SourceTopic topic, Optional<Instant> from) {
    // Noting where each partition starts makes anything that Kafka drops from now on a hole.
    long[] offsets = from.map(topic::offsetsAt).orElseGet(topic::logStarts);
    Map<Integer, Coverage> starts = new HashMap<>();
    for (int partition = 0; partition < offsets.length; partition++) {
      starts.put(partition, Coverage.startingAt(offsets[partition]));
    }
    Transaction creation =
        ThawLayout.newTable(catalog, id)
            .withProperties(topic.identity().toProperties())
            .withProperties(ProgressFormat.write(starts))
            .withProperties(ProgressFormat.writeFirstStarts(starts))
            .createTransaction();
    refuseIfLost(creation.table(), id, topic);
    creation.commitTransaction();
  }

  /** A new table in place of one that the catalog has lost would hide all of its history. */
  private static void refuseIfLost(Table staged, TableIdentifier id, SourceTopic topic) {
    Optional<String> newest =
        MetadataFiles.list(staged).stream()
            .filter(
                file ->
                    MetadataFiles.read(staged, file)
                        .filter(
                            old ->
                                old.currentSnapshot() != null
                                    && old.properties()
                                        .entrySet()
                                        .containsAll(topic.identity().toProperties().entrySet()))
                        .isPresent())
            .findFirst();
    if (newest.isPresent()) {
      throw new UnusableTableException(
          "the catalog has no table %s, but %s has an archive of this very topic. Register %s as that table, or set `table:` to the name that it has now. To start anew, remove the folder"
              .formatted(id, staged.location(), newest.get()));
    }
  }

  private static void unlessRaced(Runnable create, BooleanSupplier exists) {
    try {
      create.run();
    } catch (RuntimeException e) {
      if (!exists.getAsBoolean()) {
        throw e;
      }
    }
  }
}
