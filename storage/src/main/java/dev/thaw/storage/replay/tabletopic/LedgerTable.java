package dev.thaw.storage.replay.tabletopic;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table topic's ledger: a table of one row, which each commit replaces. Not thread-safe. */
public final class LedgerTable {
  private static final Logger LOG = LoggerFactory.getLogger(LedgerTable.class);
  private static final String VERSION = "thaw.ledger-version";
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "entry", Types.StringType.get()));
  private static final int EXPIRE_AT_ONCE = 20;
  private static final Duration KEEP_SNAPSHOTS = Duration.ofMinutes(5);

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
          .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);

  private final TableIdentifier id;
  private final InstantSource clock;
  private @Nullable Table table;
  private long head = LedgerEntry.NONE;
  private Optional<LedgerEntry> entry = Optional.empty();

  public LedgerTable(Namespace namespace, String topic, InstantSource clock) {
    this.clock = clock;
    String plain = ThawLayout.tableName(topic);
    // Two topics can have the same table name.
    String suffix = plain.equals(topic) ? "" : "_%08x".formatted(topic.hashCode());
    this.id =
        TableIdentifier.of(
            namespace, "thaw_ledger_" + plain.substring(0, Math.min(plain.length(), 200)) + suffix);
  }

  public TableIdentifier id() {
    return id;
  }

  /** Returns the latest entry, or nothing before the first use. */
  public Optional<LedgerEntry> read(Catalog catalog) {
    Table ledger;
    try {
      ledger = catalog.loadTable(id);
    } catch (NoSuchTableException e) {
      ledger = null;
    }
    if (table != null && (ledger == null || !ledger.uuid().equals(table.uuid()))) {
      throw new UnusableTableException(
          "the ledger %s was dropped, so offsets would change. Restore it, or delete the topic too and restart Thaw"
              .formatted(id));
    }
    if (ledger != null) {
      if (!"1".equals(ledger.properties().get(VERSION))) {
        throw new UnusableTableException(
            "table %s is no ledger that this Thaw knows. Upgrade Thaw, or set another `namespace`"
                .formatted(id));
      }
      Snapshot current = ledger.currentSnapshot();
      if (current != null && current.snapshotId() != head) {
        entry = Optional.of(parse(ledger));
        head = current.snapshotId();
      }
      table = ledger;
    }
    return entry;
  }

  /**
   * Tries to replace the entry that was read last. Only the next read tells what the ledger says: a
   * catalog can report a commit that succeeded as failed.
   */
  public void propose(Catalog catalog, LedgerEntry next) {
    Table ledger = table == null ? create(catalog) : table;
    long base = head;
    DataFile file = write(ledger, next);
    try {
      ledger
          .newOverwrite()
          .overwriteByRowFilter(Expressions.alwaysTrue())
          .addFile(file)
          .deleteWith(location -> {})
          .validateWith(
              ancestors ->
                  stream(ancestors).findFirst().map(Snapshot::snapshotId).orElse(LedgerEntry.NONE)
                      == base)
          .set("thaw.ledger-file", file.location())
          .commit();
    } catch (ValidationException overtaken) {
      ledger.refresh();
      if (stream(ledger.snapshots())
          .noneMatch(snapshot -> snapshot.summary().containsValue(file.location()))) {
        ledger.io().deleteFile(file.location());
      }
      return;
    }
    expire(ledger);
  }

  private Table create(Catalog catalog) {
    TableCreator.createIfMissing(
        catalog,
        id,
        catalog
            .buildTable(id, SCHEMA)
            .withProperty(VERSION, "1")
            .withProperty(TableProperties.FORMAT_VERSION, "2")
            .withProperty(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none")
            .withProperty(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true")
            .withProperty(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "20"));
    return catalog.loadTable(id);
  }

  private void expire(Table ledger) {
    long before = clock.millis() - KEEP_SNAPSHOTS.toMillis();
    if (stream(ledger.snapshots()).filter(snapshot -> snapshot.timestampMillis() < before).count()
        >= EXPIRE_AT_ONCE) {
      try {
        ledger.expireSnapshots().expireOlderThan(before).retainLast(10).commit();
      } catch (RuntimeException e) {
        LOG.warn(
            "Cannot expire the snapshots of {}, and will try again: {}",
            id,
            ErrorCauses.describe(e));
      }
    }
  }

  private LedgerEntry parse(Table ledger) {
    try (CloseableIterable<Record> rows = IcebergGenerics.read(ledger).build()) {
      List<Record> all = stream(rows).toList();
      if (all.size() != 1) {
        throw new UnusableTableException(
            "the ledger %s has %d rows, not one. Roll back what changed it"
                .formatted(id, all.size()));
      }
      return JSON.readValue(all.get(0).get(0, String.class), LedgerEntry.class);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the ledger " + id, e);
    }
  }

  private static DataFile write(Table ledger, LedgerEntry entry) {
    String location = ledger.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    OutputFile file = ledger.io().newOutputFile(location);
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(ledger)
            .build()
            .newDataWriter(EncryptedFiles.plainAsEncryptedOutput(file), ledger.spec(), null);
    try (writer) {
      writer.write(
          GenericRecord.create(ledger.schema()).copy("entry", JSON.writeValueAsString(entry)));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write to the ledger " + ledger.name(), e);
    }
    return writer.toDataFile();
  }

  private static <T> Stream<T> stream(Iterable<T> items) {
    return StreamSupport.stream(items.spliterator(), false);
  }
}
