package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.ColumnChunk;
import org.jspecify.annotations.Nullable;

/**
 * All the leaves of one row group of an archive, for copying its rows. From its first cursor until
 * it is closed, it holds the group's compressed bytes. It checks every page that it decodes. It
 * blocks, and is for one thread.
 */
public final class RowGroupLeaves implements AutoCloseable {
  private final InputFile file;
  private final MetadataChecksums checksums;
  private final List<ColumnChunk> chunks;
  private final long rows;
  private final boolean allHaveIds;
  private final Map<Integer, ColumnPages> columns = new HashMap<>();
  private @Nullable ByteRanges bytes;
  private @Nullable DecodeBuffers buffers;

  private RowGroupLeaves(
      InputFile file,
      MetadataChecksums checksums,
      org.apache.parquet.format.RowGroup group,
      Map<Integer, LeafColumn> leaves) {
    this.file = file;
    this.checksums = checksums;
    this.chunks = group.getColumns();
    this.rows = group.getNum_rows();
    this.allHaveIds = leaves.size() == group.getColumnsSize();
    leaves.forEach(
        (id, leaf) ->
            columns.put(id, new ColumnPages(leaf, chunks.get(leaf.index()), rows, checksums)));
  }

  /** Reads a Parquet file's footer, and returns the groups that have rows. */
  public static List<RowGroupLeaves> of(FileIO io, DataFile data) {
    InputFile file = io.newInputFile(data);
    ParquetFooter footer =
        ParquetFooter.read(file, ParquetFooter.tail(file, ParquetFile.MAX_TAIL_BYTES))
            .requireRows(data.recordCount());
    ForeignIds.NO_SCHEMAS.removeFrom(footer.metadata());
    Map<Integer, LeafColumn> leaves = SchemaWalk.leavesOf(footer.metadata().getSchema());
    return footer.metadata().getRow_groups().stream()
        .filter(group -> group.getNum_rows() > 0)
        .map(group -> new RowGroupLeaves(file, footer.checksums(), group, leaves))
        .toList();
  }

  public long rows() {
    return rows;
  }

  public Set<Integer> fieldIds() {
    return Set.copyOf(columns.keySet());
  }

  /**
   * Whether every leaf has a field id, and numbers that mean what they do in Iceberg's own files.
   * The caller must still compare each cursor's type and levels with those that it expects.
   */
  public boolean isDecodable() {
    return allHaveIds
        && columns.values().stream()
            .allMatch(column -> column.decodable && column.leaf.hasIcebergUnits());
  }

  /** Forgets the other leaves, so that their bytes are not read. It comes before any cursor. */
  public void keepOnly(Set<Integer> fieldIds) {
    columns.keySet().retainAll(fieldIds);
  }

  /** Returns a new cursor at the first row, or null if the file lacks that leaf. */
  public @Nullable LeafCursor cursor(int fieldId) {
    ColumnPages column = columns.get(fieldId);
    if (column == null) {
      return null;
    }
    if (buffers == null) {
      buffers = ParquetResources.of(file).takeBuffers();
    }
    return column.open(bytes(), 0, rows, buffers).cursor();
  }

  public boolean isWrittenByThaw() {
    return checksums.isPresent();
  }

  public long storedBytes() {
    return chunks.stream()
        .mapToLong(chunk -> chunk.getMeta_data().getTotal_compressed_size())
        .sum();
  }

  /** Returns each leaf's pages as they are stored, by field id. They are valid until the close. */
  public Map<Integer, StoredChunk> chunks() {
    Map<Integer, StoredChunk> byId = new HashMap<>();
    // Thrift's bounds may point into these bytes, so they are not given back.
    ByteRanges indexes =
        ByteRanges.read(
            file,
            chunks.stream().flatMap(chunk -> StoredChunk.indexExtents(chunk).stream()).toList());
    columns.forEach(
        (id, column) ->
            byId.put(
                id,
                StoredChunk.read(chunks.get(column.leaf.index()), checksums, bytes(), indexes)));
    return byId;
  }

  /** No cursor may be used after this. */
  @Override
  public void close() {
    if (bytes != null) {
      bytes.close();
    }
    if (buffers != null) {
      buffers.close();
    }
    bytes = null;
    buffers = null;
  }

  private ByteRanges bytes() {
    if (bytes == null) {
      bytes = ByteRanges.read(file, columns.values().stream().map(any -> any.extent).toList());
    }
    return bytes;
  }
}
