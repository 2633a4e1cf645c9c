package dev.thaw.storage.sql.extract;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.SeekableInputStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes one extract. Pages are copied without being decoded. The footer has no statistics, since
 * an engine would believe them, and some writers' are wrong or leave out NaN.
 */
final class ExtractWriter implements Closeable {
  private static final int BUFFER_BYTES = 128 << 10;
  private static final byte[] MAGIC = {'P', 'A', 'R', '1'};

  private final ExtractColumns columns;
  private final OutputStream out;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final List<BlockMetaData> groups = new ArrayList<>();
  private long position;

  ExtractWriter(Path target, ExtractColumns columns) throws IOException {
    this.columns = columns;
    this.out = new BufferedOutputStream(Files.newOutputStream(target, CREATE_NEW), BUFFER_BYTES);
    write(MAGIC, MAGIC.length);
  }

  /** Adds a row group of the data file. {@code deleted} counts rows from that file's start. */
  void copy(BlockMetaData stored, SeekableInputStream pages, RoaringBitmap deleted)
      throws IOException {
    int rows = Math.toIntExact(stored.getRowCount());
    BlockMetaData group = new BlockMetaData();
    group.setRowCount(rows);
    Iterator<ColumnDescriptor> leaves = columns.schema().getColumns().iterator();
    for (ColumnChunkMetaData chunk : columns.storedChunks(stored)) {
      group.addColumn(copyChunk(chunk, pages, leaves.next()));
    }
    for (ExtractColumns.Constant constant : columns.constants()) {
      ColumnDescriptor leaf = leaves.next();
      byte[] generated = GeneratedPages.constant(constant, leaf.getPrimitiveType(), rows);
      group.addColumn(writeChunk(generated, leaf, rows));
    }
    byte[] isLive =
        GeneratedPages.isLive(deleted, Math.toIntExact(stored.getRowIndexOffset()), rows);
    group.addColumn(writeChunk(isLive, leaves.next(), rows));
    groups.add(group);
  }

  void finish() throws IOException {
    ParquetMetadata metadata =
        new ParquetMetadata(new FileMetaData(columns.schema(), Map.of(), "thaw"), groups);
    ByteArrayOutputStream footer = new ByteArrayOutputStream();
    Util.writeFileMetaData(new ParquetMetadataConverter().toParquetMetadata(1, metadata), footer);
    footer.writeTo(out);
    BytesUtils.writeIntLittleEndian(out, footer.size());
    out.write(MAGIC);
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private ColumnChunkMetaData copyChunk(
      ColumnChunkMetaData chunk, SeekableInputStream pages, ColumnDescriptor leaf)
      throws IOException {
    ChunkEncodings.requireReadable(chunk, leaf);
    long start = position;
    pages.seek(chunk.getStartingPos());
    for (long left = chunk.getTotalSize(); left > 0; left -= buffer.length) {
      int length = (int) Math.min(left, buffer.length);
      pages.readFully(buffer, 0, length);
      write(buffer, length);
    }
    return chunkFrom(start, leaf, chunk.getCodec(), chunk.getEncodings(), chunk.getValueCount());
  }

  private ColumnChunkMetaData writeChunk(byte[] pages, ColumnDescriptor leaf, int rows)
      throws IOException {
    long start = position;
    write(pages, pages.length);
    Set<Encoding> encodings = Set.of(Encoding.PLAIN, Encoding.RLE_DICTIONARY);
    return chunkFrom(start, leaf, CompressionCodecName.UNCOMPRESSED, encodings, rows);
  }

  /** DuckDB finds a dictionary by its page's header, and needs no uncompressed size. */
  private ColumnChunkMetaData chunkFrom(
      long start,
      ColumnDescriptor leaf,
      CompressionCodecName codec,
      Set<Encoding> encodings,
      long values) {
    long size = position - start;
    return ColumnChunkMetaData.get(
        ColumnPath.get(leaf.getPath()),
        leaf.getPrimitiveType(),
        codec,
        null,
        encodings,
        null,
        start,
        0,
        values,
        size,
        size);
  }

  private void write(byte[] bytes, int length) throws IOException {
    out.write(bytes, 0, length);
    position += length;
  }
}
