package dev.thaw.storage.table.catalog;

import dev.thaw.storage.table.catalog.StorageCredentials.Lease;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** A table's storage. Caches keep its files, so each use takes the current credentials. */
record RenewingFileIO(StorageCredentials credentials) implements DelegateFileIO {
  @Override
  public InputFile newInputFile(String location) {
    return new Input(credentials, location, io -> io.newInputFile(location));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return new Input(credentials, location, io -> io.newInputFile(location, length));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new Output(this, location);
  }

  @Override
  public void deleteFile(String location) {
    Lease lease = credentials.lease();
    lease.run(() -> lease.io().deleteFile(location));
  }

  @Override
  public void deleteFiles(Iterable<String> locations) {
    Lease lease = credentials.lease();
    if (lease.io() instanceof SupportsBulkOperations bulk) {
      lease.run(() -> bulk.deleteFiles(locations));
    } else {
      locations.forEach(this::deleteFile);
    }
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return () -> {
      Lease lease = credentials.lease();
      return new Listing(lease, lease.call(() -> folders(lease).listPrefix(prefix).iterator()));
    };
  }

  @Override
  public void deletePrefix(String prefix) {
    Lease lease = credentials.lease();
    lease.run(() -> folders(lease).deletePrefix(prefix));
  }

  @Override
  public Map<String, String> properties() {
    return credentials.lease().io().properties();
  }

  private static SupportsPrefixOperations folders(Lease lease) {
    return (SupportsPrefixOperations) lease.io();
  }

  private static final class Input implements InputFile {
    private final StorageCredentials credentials;
    private final String location;
    private final Function<FileIO, InputFile> open;

    /** The length is remembered, as in Iceberg's own files, to save a request. */
    private volatile long length = -1;

    Input(StorageCredentials credentials, String location, Function<FileIO, InputFile> open) {
      this.credentials = credentials;
      this.location = location;
      this.open = open;
    }

    @Override
    public long getLength() {
      if (length < 0) {
        Lease lease = credentials.lease();
        length = lease.call(() -> open.apply(lease.io()).getLength());
      }
      return length;
    }

    @Override
    public SeekableInputStream newStream() {
      Lease lease = credentials.lease();
      return LeasedStreams.of(lease, lease.call(() -> open.apply(lease.io()).newStream()));
    }

    @Override
    public boolean exists() {
      Lease lease = credentials.lease();
      return lease.call(() -> open.apply(lease.io()).exists());
    }

    @Override
    public String location() {
      return location;
    }

    @Override
    public String toString() {
      return location;
    }
  }

  private record Output(RenewingFileIO io, String location) implements OutputFile {
    @Override
    public PositionOutputStream create() {
      return open(OutputFile::create);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return open(OutputFile::createOrOverwrite);
    }

    @Override
    public InputFile toInputFile() {
      return io.newInputFile(location);
    }

    @Override
    public String toString() {
      return location;
    }

    private PositionOutputStream open(Function<OutputFile, PositionOutputStream> how) {
      Lease lease = io.credentials.lease();
      return LeasedStreams.of(
          lease, lease.call(() -> how.apply(lease.io().newOutputFile(location))));
    }
  }

  private record Listing(Lease lease, Iterator<FileInfo> files) implements Iterator<FileInfo> {
    @Override
    public boolean hasNext() {
      return lease.call(files::hasNext);
    }

    @Override
    public FileInfo next() {
      return lease.call(files::next);
    }
  }
}
