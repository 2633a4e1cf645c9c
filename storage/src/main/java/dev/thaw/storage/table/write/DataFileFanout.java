package dev.thaw.storage.table.write;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Routes rows to {@link NewDataFile}s, by Kafka partition and by the table's own partitioning. Rows
 * for more files than can be open wait in memory, so that they do not make a file each. No reader
 * sees a file until the caller commits what {@link #finish} returns.
 */
public final class DataFileFanout implements AutoCloseable {
  /** Each open file holds a row group in memory. */
  public static final int MAX_OPEN = 64;

  private static final int WAITING_BYTES_PER_OPEN_FILE = 1 << 20;
  private static final int BYTES_PER_VALUE = 32;
  private static final int ROWS_BETWEEN_SIZE_CHECKS = 128;

  private record FileKey(RowFormat format, int partition, PartitionKey key) {
    FileKey copy() {
      return new FileKey(format, partition, key.copy());
    }
  }

  private final Table table;
  private final long fileSize;
  private final int maxOpen;
  private final Map<FileKey, NewDataFile> open = new LinkedHashMap<>();
  private final Map<FileKey, List<Record>> waiting = new LinkedHashMap<>();
  private final List<DataFile> finished = new ArrayList<>();
  private long waitingBytes;
  private long finishedBytes;
  private long rows;

  public DataFileFanout(Table table, long fileSize, int maxOpen) {
    this.table = table;
    this.fileSize = fileSize;
    this.maxOpen = maxOpen;
  }

  /** The caller may reuse the row, but not the lists, maps and buffers in it. */
  public void write(RowFormat format, Record row) {
    FileKey target = new FileKey(format, format.partitionOf(row), format.keyOf(row));
    NewDataFile file = open.get(target);
    if (file == null) {
      if (open.size() == maxOpen || !waiting.isEmpty()) {
        keepWaiting(target.copy(), row);
        return;
      }
      file = start(target.copy());
    }
    file.write(row);
    if (++rows % ROWS_BETWEEN_SIZE_CHECKS == 0 && file.length() >= fileSize) {
      finish(target);
    }
  }

  public int count() {
    return finished.size() + open.size() + waiting.size();
  }

  public long bytes() {
    return finishedBytes + open.values().stream().mapToLong(NewDataFile::length).sum();
  }

  public List<DataFile> finish() {
    writeWaiting();
    List.copyOf(open.keySet()).forEach(this::finish);
    return List.copyOf(finished);
  }

  /** An unfinished file belongs to no snapshot, and is left for clean-up. */
  @Override
  public void close() {
    open.values().forEach(file -> Utils.closeQuietly(file, "a data file"));
    open.clear();
  }

  private void keepWaiting(FileKey target, Record row) {
    waiting.computeIfAbsent(target, key -> new ArrayList<>()).add(row.copy());
    waitingBytes += heapBytes(row);
    if (waitingBytes > (long) maxOpen * WAITING_BYTES_PER_OPEN_FILE) {
      writeWaiting();
    }
  }

  /** Headers and typed values count too, since they can be many times a row's key and value. */
  private static long heapBytes(@Nullable Object value) {
    long bytes = BYTES_PER_VALUE;
    if (value instanceof ByteBuffer buffer) {
      bytes += buffer.remaining();
    } else if (value instanceof String text) {
      bytes += 2L * text.length();
    } else if (value instanceof Record struct) {
      for (int i = 0; i < struct.size(); i++) {
        bytes += heapBytes(struct.get(i));
      }
    } else if (value instanceof Collection<?> elements) {
      for (Object element : elements) {
        bytes += heapBytes(element);
      }
    } else if (value instanceof Map<?, ?> map) {
      bytes += heapBytes(map.keySet()) + heapBytes(map.values());
    }
    return bytes;
  }

  private void writeWaiting() {
    waiting.forEach(
        (target, held) -> {
          if (open.size() == maxOpen) {
            finish(open.keySet().iterator().next());
          }
          held.forEach(start(target)::write);
        });
    waiting.clear();
    waitingBytes = 0;
  }

  private NewDataFile start(FileKey target) {
    NewDataFile file = new NewDataFile(table, target.format, target.key, target.partition);
    open.put(target, file);
    return file;
  }

  private void finish(FileKey target) {
    DataFile file = requireNonNull(open.remove(target)).finish();
    finished.add(file);
    finishedBytes += file.fileSizeInBytes();
  }
}
