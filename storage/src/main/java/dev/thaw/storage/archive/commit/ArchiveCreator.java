package dev.thaw.storage.archive.commit;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.RESTException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates a topic's table and its namespace, even while other archivers do the same.
 *
 * <p>A new table must not hide an archive that lies in its folder, and only the catalog knows that
 * folder and has credentials for it. Creation is therefore staged, and committed once the folder is
 * checked. A catalog that cannot stage gets the table at once, marked so that nobody uses it. Any
 * archiver that finds the mark checks the folder, so no crash or refusal lets a table pass.
 */
public final class ArchiveCreator {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveCreator.class);

  /**
   * What Kafka remembers of the topic's tables.
   *
   * @param missingHistory why no new table may be made, if none may
   * @param isForgotten whether the operator has given up the table with this UUID
   */
  public record KnownHistory(Optional<String> missingHistory, Predicate<UUID> isForgotten) {
    void requireNothingMissing() {
      if (missingHistory.isPresent()) {
        throw new UnusableTableException(missingHistory.get());
      }
    }
  }

  private ArchiveCreator() {}

  /** With {@code from}, each partition starts at its first record of that time or later. */
  public static Table loadOrCreate(
      Catalog catalog,
      TableIdentifier id,
      KafkaTopic topic,
      Optional<Instant> from,
      Supplier<KnownHistory> known) {
    TableCreator.createIfMissing(catalog, id, () -> create(catalog, id, topic, from, known.get()));
    Table table = catalog.loadTable(id);
    if (isUnchecked(table)) {
      // The claims were checked before the table was made, and may by now include its own.
      check(catalog, id, table, topic, new KnownHistory(Optional.empty(), known.get().isForgotten));
    }
    return table;
  }

  private static void create(
      Catalog catalog,
      TableIdentifier id,
      KafkaTopic topic,
      Optional<Instant> from,
      KnownHistory known) {
    // Noting where each partition starts makes anything that Kafka drops from now on a hole.
    long[] offsets = from.map(topic::offsetsAt).orElseGet(topic::logStarts);
    Map<Integer, OffsetCoverage> starts = new HashMap<>();
    for (int partition = 0; partition < offsets.length; partition++) {
      starts.put(partition, OffsetCoverage.startingAt(offsets[partition]));
    }
    Catalog.TableBuilder table =
        ThawLayout.newTable(catalog, id)
            .withProperties(topic.identity().toProperties())
            .withProperties(ProgressFormat.write(starts))
            .withProperties(ProgressFormat.writeFirstStarts(starts));
    Transaction creation;
    try {
      creation = table.createTransaction();
    } catch (RESTException | UnsupportedOperationException refusal) {
      // Each catalog words this refusal differently. Any other fault recurs in the second try.
      LOG.debug("Creating table {} without staging", id, refusal);
      known.requireNothingMissing();
      TableCreator.createAtOnce(catalog, id, table.withProperty(TopicIdentity.UNCHECKED, "true"));
      return;
    }
    refuseIfLost(creation.table(), id, topic, known);
    creation.commitTransaction();
  }

  private static void check(
      Catalog catalog, TableIdentifier id, Table table, KafkaTopic topic, KnownHistory known) {
    // Only the topic that the table was made for knows which archive to look for.
    TopicIdentity.recordedIn(table).require(topic.identity(), table.name());
    try {
      refuseIfLost(table, id, topic, known);
    } catch (UnusableTableException lost) {
      withdraw(catalog, id, table);
      throw lost;
    }
    TableCreator.unlessRaced(
        () -> table.updateProperties().remove(TopicIdentity.UNCHECKED).commit(),
        () -> !isUnchecked(catalog.loadTable(id)));
  }

  /** Frees the name for the lost table. A purge could delete its files, in the same folder. */
  private static void withdraw(Catalog catalog, TableIdentifier id, Table table) {
    try {
      // The name may have been given back to the lost table since this one was loaded.
      if (isUnchecked(catalog.loadTable(id)) && catalog.dropTable(id, false)) {
        table.io().deleteFile(TableUtil.metadataFileLocation(table));
      }
    } catch (RuntimeException e) {
      LOG.warn(
          "Cannot remove the empty table {}. If you drop it, do not purge it: {}",
          id,
          ErrorCauses.describe(e));
    }
  }

  /** A new table in place of one that the catalog has lost would hide all of its history. */
  private static void refuseIfLost(
      Table table, TableIdentifier id, KafkaTopic topic, KnownHistory known) {
    Predicate<TableMetadata> isLostArchive =
        old ->
            old.currentSnapshot() != null
                // Another archiver may be filling this very table by now.
                && !String.valueOf(table.uuid()).equals(old.uuid())
                && !known.isForgotten.test(UUID.fromString(old.uuid()))
                && topic.identity().isRecordedIn(old.properties());
    Optional<String> newest = MetadataFiles.newest(table, -1, isLostArchive);
    if (newest.isPresent()) {
      throw new UnusableTableException(
          "the catalog has no table %s, but %s has an archive of this very topic. Register %s as that table, or set `table:` to the name that it has now. %s"
              .formatted(
                  id,
                  table.location(),
                  newest.get(),
                  known.missingHistory.orElse("To start anew, remove the folder")));
    }
    known.requireNothingMissing();
  }

  private static boolean isUnchecked(Table table) {
    return table.properties().containsKey(TopicIdentity.UNCHECKED);
  }
}
