package dev.thaw.storage.archive.commit;

import dev.thaw.storage.table.layout.FileNames;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * The table as of its last refresh, on which Iceberg writes a snapshot's manifests under Thaw's
 * names. It lasts for all the attempts at one commit.
 */
public final class StagedTable implements TableOperations {
  private final Table table;
  private final TableOperations real;
  private @Nullable Function<Table, SnapshotUpdate<?>> updateFactory;
  private @Nullable SnapshotUpdate<?> update;
  private long firstNumber;
  private TableMetadata base;

  public StagedTable(Table table) {
    this.table = table;
    this.real = ((HasTableOperations) table).operations();
    this.base = real.current();
  }

  /**
   * An update keeps the manifests that it has rewritten. Without that, a large rewrite would be
   * slower than the other archivers at every attempt, and never land.
   */
  public Snapshot snapshot(
      TableMetadata on,
      Function<Table, SnapshotUpdate<?>> change,
      Map<String, String> summary,
      long fence) {
    base = on;
    if (update == null || !change.equals(updateFactory) || firstNumber <= fence) {
      updateFactory = change;
      firstNumber = FileNames.of(table).sequenceNumber();
      update = change.apply(new BaseTable(this, table.name()));
      update.deleteWith(path -> {});
    }
    summary.forEach(update::set);
    return update.apply();
  }

  @Override
  public TableMetadata current() {
    return base;
  }

  @Override
  public TableMetadata refresh() {
    return base;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    throw new UnsupportedOperationException("a staged table only makes snapshots");
  }

  @Override
  public FileIO io() {
    return real.io();
  }

  @Override
  public EncryptionManager encryption() {
    return real.encryption();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return real.metadataFileLocation(FileNames.of(table).next(fileName));
  }

  @Override
  public LocationProvider locationProvider() {
    return real.locationProvider();
  }
}
