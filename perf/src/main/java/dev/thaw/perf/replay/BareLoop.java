package dev.thaw.perf.replay;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;

/**
 * The limit for a reader: decompress pages, frame records, CRC32C. The pages are in memory before
 * it starts. It checks nothing, and knows only the benchmark's own files: plain pages, no null, no
 * header, no gap.
 */
final class BareLoop {
  private static final int BATCH_BYTES = 64 * 1024;
  private static final int HEADER_BYTES = 61;

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Page(byte[] stored, int size) {}

  private final Map<String, List<Page>> pages =
      Map.of(
          ThawLayout.TIMESTAMP_MS, new ArrayList<>(),
          ThawLayout.KEY, new ArrayList<>(),
          ThawLayout.VALUE, new ArrayList<>());
  private long rows;

  /** Files come in the order of their offsets. */
  void preload(InputFile file) {
    try (SeekableInputStream stream = file.newStream()) {
      byte[] bytes = stream.readAllBytes();
      int end = bytes.length - 8;
      int footer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(end);
      for (RowGroup group :
          Util.readFileMetaData(new ByteArrayInputStream(bytes, end - footer, footer))
              .getRow_groups()) {
        rows += group.getNum_rows();
        for (ColumnChunk chunk : group.getColumns()) {
          preload(bytes, chunk.getMeta_data());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void run(Consumer<ByteBuffer> sink) {
    try (ZstdDecompressCtx zstd = new ZstdDecompressCtx()) {
      Column times = new Column(zstd, ThawLayout.TIMESTAMP_MS, false);
      Column keys = new Column(zstd, ThawLayout.KEY, true);
      Column values = new Column(zstd, ThawLayout.VALUE, true);
      byte[] out = new byte[2 * BATCH_BYTES];
      for (long offset = 0; offset < rows; ) {
        ByteBuffer batch = frame(out, offset, times, keys, values);
        offset += batch.getInt(HEADER_BYTES - Integer.BYTES);
        sink.accept(batch);
      }
    }
  }

  private ByteBuffer frame(byte[] out, long first, Column times, Column keys, Column values) {
    long base = times.page().getLong(times.page().position());
    long latest = base;
    int at = HEADER_BYTES;
    int count = 0;
    for (; at < BATCH_BYTES && first + count < rows; count++) {
      long time = times.page().getLong();
      latest = Math.max(latest, time);
      ByteBuffer key = keys.page();
      ByteBuffer value = values.page();
      int keyBytes = key.getInt();
      int valueBytes = value.getInt();
      int delta = (int) (time - base);
      int lengths = size(delta) + size(count) + size(keyBytes) + size(valueBytes);
      at = varint(out, at, 2 + lengths + keyBytes + valueBytes);
      out[at++] = 0;
      at = varint(out, varint(out, varint(out, at, delta), count), keyBytes);
      key.get(out, at, keyBytes);
      at = varint(out, at + keyBytes, valueBytes);
      value.get(out, at, valueBytes);
      at += valueBytes;
      out[at++] = 0;
    }
    ByteBuffer batch = ByteBuffer.wrap(out, 0, at);
    batch.putLong(first).putInt(at - 12).putInt(0).put(RecordBatch.MAGIC_VALUE_V2).putInt(0);
    int checked = batch.position();
    batch.putShort((short) 0).putInt(count - 1).putLong(base).putLong(latest);
    batch.putLong(-1).putShort((short) -1).putInt(-1).putInt(count);
    CRC32C crc = new CRC32C();
    crc.update(out, checked, at - checked);
    return batch.putInt(checked - Integer.BYTES, (int) crc.getValue()).rewind();
  }

  private void preload(byte[] bytes, ColumnMetaData column) throws IOException {
    List<Page> wanted = pages.get(column.getPath_in_schema().get(0));
    ByteArrayInputStream in =
        new ByteArrayInputStream(
            bytes, (int) column.getData_page_offset(), (int) column.getTotal_compressed_size());
    while (wanted != null && in.available() > 0) {
      PageHeader header = Util.readPageHeader(in);
      wanted.add(
          new Page(
              in.readNBytes(header.getCompressed_page_size()), header.getUncompressed_page_size()));
    }
  }

  private static int size(int value) {
    return (38 - Integer.numberOfLeadingZeros(((value << 1) ^ (value >> 31)) | 1)) / 7;
  }

  private static int varint(byte[] out, int position, int value) {
    int at = position;
    int rest = (value << 1) ^ (value >> 31);
    for (; (rest & ~0x7F) != 0; rest >>>= 7) {
      out[at++] = (byte) (rest | 0x80);
    }
    out[at] = (byte) rest;
    return at + 1;
  }

  private final class Column {
    private final ZstdDecompressCtx zstd;
    private final Iterator<Page> left;
    private final boolean optional;
    private final ByteBuffer page = ByteBuffer.allocate(1 << 20).order(ByteOrder.LITTLE_ENDIAN);

    Column(ZstdDecompressCtx zstd, String name, boolean optional) {
      this.zstd = zstd;
      this.left = requireNonNull(pages.get(name)).iterator();
      this.optional = optional;
      page.limit(0);
    }

    /** The page that has the next value, positioned at it. */
    ByteBuffer page() {
      if (!page.hasRemaining()) {
        Page next = left.next();
        zstd.decompressByteArray(page.array(), 0, next.size, next.stored, 0, next.stored.length);
        page.limit(next.size).position(optional ? Integer.BYTES + page.getInt(0) : 0);
      }
      return page;
    }
  }
}
