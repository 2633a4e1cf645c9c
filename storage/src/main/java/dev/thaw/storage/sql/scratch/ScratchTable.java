package dev.thaw.storage.sql.scratch;

import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** A table that exists only in memory, and for which Iceberg's writers make scratch files. */
public final class ScratchTable implements TableOperations, LocationProvider {
  private final ScratchFolder scratch;
  private final String folder;
  private TableMetadata metadata;
  private FileIO io;

  public ScratchTable(ScratchFolder scratch, String folder, TableMetadata metadata, FileIO io) {
    this.scratch = scratch;
    this.folder = folder;
    this.metadata = metadata;
    this.io = io;
  }

  public void replace(TableMetadata newMetadata, FileIO newIo) {
    metadata = newMetadata;
    io = newIo;
  }

  public Table table() {
    return new BaseTable(this, folder, report -> {});
  }

  @Override
  public TableMetadata current() {
    return metadata;
  }

  @Override
  public TableMetadata refresh() {
    return metadata;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata changed) {
    metadata = changed;
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public LocationProvider locationProvider() {
    return this;
  }

  @Override
  public String metadataFileLocation(String name) {
    return scratch.next(folder, name);
  }

  @Override
  public String newDataLocation(String name) {
    return scratch.next(folder, name);
  }

  @Override
  public String newDataLocation(PartitionSpec spec, StructLike partition, String name) {
    return scratch.next(folder, name);
  }
}
