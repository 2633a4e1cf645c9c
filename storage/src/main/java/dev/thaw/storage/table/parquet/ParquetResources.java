package dev.thaw.storage.table.parquet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestListFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * The reusable buffers and the read counters of one owner's Parquet reads. Both readers find them
 * through the files of an {@linkplain #attach attached} table. A read of any other file reuses
 * nothing and is not counted. Thread-safe.
 */
public final class ParquetResources implements AutoCloseable {
  final SpareArrays arrays = new SpareArrays();
  final RecentTails tails;
  final LongAdder requests = new LongAdder();
  final LongAdder bytes = new LongAdder();
  private final Deque<DecodeBuffers> idle = new ArrayDeque<>();
  private int maxIdle;

  /** {@code maxIdle} is the number of {@link DecodeBuffers} to keep between decodings. */
  public ParquetResources(int maxIdle) {
    this.maxIdle = maxIdle;
    this.tails = maxIdle == 0 ? RecentTails.NONE : new RecentTails(8 << 20);
  }

  /** Returns the same table, with a FileIO whose files lead back to these resources. */
  public Table attach(Table table) {
    FileIO io = new AttachedIO(table.io(), this);
    BaseTable base = (BaseTable) table;
    return new BaseTable(base.operations(), base.name(), base.reporter(), base.labels()) {
      @Override
      public FileIO io() {
        return io;
      }
    };
  }

  /** Counts the reads that an object store would see as requests. */
  public long requests() {
    return requests.sum();
  }

  public long bytes() {
    return bytes.sum();
  }

  /** Passes on the requests and bytes that were counted since the last call. */
  public void drainCounts(BiConsumer<Long, Long> sink) {
    sink.accept(requests.sumThenReset(), bytes.sumThenReset());
  }

  @Override
  public synchronized void close() {
    maxIdle = 0;
    idle.forEach(buffers -> buffers.decompressor.close());
    idle.clear();
  }

  static ParquetResources of(InputFile file) {
    return file instanceof AttachedFile attached ? attached.resources : new ParquetResources(0);
  }

  synchronized DecodeBuffers takeBuffers() {
    return idle.isEmpty() ? new DecodeBuffers(this) : idle.pop();
  }

  synchronized boolean keep(DecodeBuffers wiped) {
    return idle.size() < maxIdle && idle.offerFirst(wiped);
  }

  private record AttachedIO(FileIO io, ParquetResources resources) implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
      return new AttachedFile(io.newInputFile(location), resources);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
      return new AttachedFile(io.newInputFile(location, length), resources);
    }

    @Override
    public InputFile newInputFile(DataFile file) {
      return new AttachedFile(io.newInputFile(file), resources);
    }

    @Override
    public InputFile newInputFile(DeleteFile file) {
      return new AttachedFile(io.newInputFile(file), resources);
    }

    @Override
    public InputFile newInputFile(ManifestFile file) {
      return io.newInputFile(file);
    }

    @Override
    public InputFile newInputFile(ManifestListFile file) {
      return io.newInputFile(file);
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return io.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
      io.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
      return io.properties();
    }
  }

  private record AttachedFile(InputFile file, ParquetResources resources) implements InputFile {
    @Override
    public long getLength() {
      return file.getLength();
    }

    @Override
    public SeekableInputStream newStream() {
      return file.newStream();
    }

    @Override
    public String location() {
      return file.location();
    }

    @Override
    public boolean exists() {
      return file.exists();
    }

    @Override
    public String toString() {
      return file.toString();
    }
  }
}
