package dev.thaw.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/** A real FileIO whose reads and writes pass through {@link StorageFaults}. */
public final class FaultyFileIO implements SupportsPrefixOperations {
  private @Nullable FileIO real;
  private String faultsId = "";

  @Override
  public void initialize(Map<String, String> properties) {
    real = CatalogUtil.loadFileIO(properties.get(StorageFaults.DELEGATE), properties, null);
    faultsId = requireNonNull(properties.get(StorageFaults.ID));
  }

  @Override
  public InputFile newInputFile(String location) {
    return new Watched(requireNonNull(real).newInputFile(location), StorageFaults.withId(faultsId));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return new Watched(
        requireNonNull(real).newInputFile(location, length), StorageFaults.withId(faultsId));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    StorageFaults.withId(faultsId).writing(location);
    return requireNonNull(real).newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    StorageFaults.withId(faultsId).writing(location);
    requireNonNull(real).deleteFile(location);
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return ((SupportsPrefixOperations) requireNonNull(real)).listPrefix(prefix);
  }

  @Override
  public void deletePrefix(String prefix) {
    ((SupportsPrefixOperations) requireNonNull(real)).deletePrefix(prefix);
  }

  @Override
  public void close() {
    requireNonNull(real).close();
  }

  private record Watched(InputFile file, StorageFaults faults) implements InputFile {
    @Override
    public long getLength() {
      return file.getLength();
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
    public SeekableInputStream newStream() {
      faults.opening(location());
      return location().endsWith(".parquet")
          ? new Counted(file.newStream(), faults)
          : file.newStream();
    }
  }

  private static final class Counted extends SeekableInputStream {
    private final SeekableInputStream in;
    private final StorageFaults faults;

    Counted(SeekableInputStream in, StorageFaults faults) {
      this.in = in;
      this.faults = faults;
    }

    @Override
    public long getPos() throws IOException {
      return in.getPos();
    }

    @Override
    public void seek(long position) throws IOException {
      faults.dataRequests.incrementAndGet();
      in.seek(position);
    }

    @Override
    public int read() throws IOException {
      faults.dataBytes.incrementAndGet();
      return in.read();
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
      int read = in.read(bytes, start, length);
      faults.dataBytes.addAndGet(Math.max(read, 0));
      return read;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
