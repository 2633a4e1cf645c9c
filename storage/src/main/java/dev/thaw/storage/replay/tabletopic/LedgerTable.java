package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table topic's ledger: a table with one entry, which each commit replaces. Not thread-safe. */
public final class LedgerTable {
  private static final Logger LOG = LoggerFactory.getLogger(LedgerTable.class);
  private static final String VERSION = "thaw.ledger-version";
  private static final String CURRENT = "2";
  private static final Set<String> KNOWN = Set.of("1", CURRENT);
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "entry", Types.StringType.get()));
  private static final int EXPIRE_AT_ONCE = 20;
  private static final Duration KEEP_SNAPSHOTS = Duration.ofMinutes(5);

  /** A data file of the ledger, and the list of files in it. */
  private record StoredList(String location, List<NumberedFile> files) {}

  private final TableIdentifier id;
  private final InstantSource clock;
  private @Nullable Table table;
  private long head = LedgerEntry.NONE;
  private long generation;
  private Optional<LedgerJson.Parsed> parsed = Optional.empty();
  private Optional<StoredList> list = Optional.empty();

  /** The data file with the entry, if the list has one of its own. */
  private Optional<DataFile> entryFile = Optional.empty();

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
      if (!KNOWN.contains(ledger.properties().getOrDefault(VERSION, ""))) {
        throw new UnusableTableException(
            "table %s is no ledger that this Thaw knows. Upgrade Thaw, or set another `namespace`"
                .formatted(id));
      }
      Snapshot current = ledger.currentSnapshot();
      if (current != null && current.snapshotId() != head) {
        load(ledger, current);
        head = current.snapshotId();
        generation = current.sequenceNumber();
      }
      table = ledger;
    }
    return parsed.map(LedgerJson.Parsed::entry);
  }

  /** Returns the files of the entry that was read last, if it is of version 1. */
  Optional<List<FirstVersion.File>> oldFiles() {
    return parsed.flatMap(LedgerJson.Parsed::oldFiles);
  }

  /** Returns the sidecars as of the entry that was read last. Writing needs the ledger to exist. */
  SidecarFolder sidecars(Catalog catalog, boolean mayWrite) {
    return new SidecarFolder(
        mayWrite ? Optional.of(existing(catalog)) : Optional.ofNullable(table),
        generation,
        mayWrite);
  }

  /**
   * Tries to replace the entry that was read last. Only the next read tells what the ledger says: a
   * catalog can report a commit that succeeded as failed.
   */
  public void propose(Catalog catalog, LedgerEntry next) {
    Table ledger = existing(catalog);
    if (!CURRENT.equals(ledger.properties().get(VERSION))) {
      ledger.updateProperties().set(VERSION, CURRENT).commit();
    }
    long base = head;
    OverwriteFiles overwrite = ledger.newOverwrite();
    List<NumberedFile> listed = list.map(StoredList::files).orElse(List.of());
    Optional<String> row = LedgerJson.entryRow(next, listed);
    List<DataFile> written = new ArrayList<>();
    if (row.isPresent() && entryFile.isPresent()) {
      overwrite.deleteFile(entryFile.get());
    } else {
      overwrite.overwriteByRowFilter(Expressions.alwaysTrue());
      if (row.isEmpty() || !listed.isEmpty()) {
        written.add(write(ledger, LedgerJson.listRow(next.files())));
        row = LedgerJson.entryRow(next, next.files());
      }
    }
    DataFile file = write(ledger, row.orElseThrow());
    written.add(file);
    written.forEach(overwrite::addFile);
    try {
      overwrite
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
        written.forEach(lost -> ledger.io().deleteFile(lost.location()));
      }
      return;
    }
    expire(ledger);
  }

  private Table existing(Catalog catalog) {
    if (table == null) {
      table = create(catalog);
    }
    return table;
  }

  private Table create(Catalog catalog) {
    TableCreator.createIfMissing(
        catalog,
        id,
        catalog
            .buildTable(id, SCHEMA)
            .withProperty(VERSION, CURRENT)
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

  /** Reads the list of files only if it is a new one. */
  private void load(Table ledger, Snapshot snapshot) {
    Optional<StoredList> newList = Optional.empty();
    List<String> entries = new ArrayList<>();
    List<DataFile> others = new ArrayList<>();
    try {
      for (IndexedFile file : FileIndex.EMPTY.updated(ledger, snapshot, TableLayout.NONE).all()) {
        boolean hasOneRow = file.file().recordCount() == 1;
        if (list.filter(known -> hasOneRow && known.location.equals(file.location())).isPresent()) {
          newList = list;
          continue;
        }
        List<String> rows = new ArrayList<>();
        new GenericReader(ledger)
            .read(file, ledger.schema(), row -> rows.add(row.get(0, String.class)));
        for (String row : rows) {
          if (LedgerJson.isList(row)) {
            newList = Optional.of(new StoredList(file.location(), LedgerJson.parseList(row)));
          } else {
            entries.add(row);
            // Another engine's compaction can put both rows into one file.
            Stream.of(file.file()).filter(any -> hasOneRow).forEach(others::add);
          }
        }
      }
      if (entries.size() != 1) {
        throw new UnusableTableException(
            "the ledger %s has %d entries, not one. Roll back what changed it"
                .formatted(id, entries.size()));
      }
      parsed =
          Optional.of(
              LedgerJson.parse(entries.get(0), newList.map(StoredList::files).orElse(List.of())));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the ledger " + id, e);
    }
    list = newList;
    entryFile = newList.flatMap(any -> others.stream().findFirst());
  }

  private static DataFile write(Table ledger, String row) {
    String location = ledger.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    OutputFile file = ledger.io().newOutputFile(location);
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(ledger)
            .build()
            .newDataWriter(EncryptedFiles.plainAsEncryptedOutput(file), ledger.spec(), null);
    try (writer) {
      writer.write(GenericRecord.create(ledger.schema()).copy("entry", row));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write to the ledger " + ledger.name(), e);
    }
    return writer.toDataFile();
  }

  private static <T> Stream<T> stream(Iterable<T> items) {
    return StreamSupport.stream(items.spliterator(), false);
  }
}
