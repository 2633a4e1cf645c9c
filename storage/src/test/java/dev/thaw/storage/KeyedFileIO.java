package dev.thaw.storage;

import dev.thaw.storage.table.catalog.SyncingFileIO;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** Local files behind a key. As on S3, a stream learns only at a read that its key has expired. */
public final class KeyedFileIO extends SyncingFileIO {
  public static final String KEY = "s3.session-token";
  public static final Set<String> EXPIRED = ConcurrentHashMap.newKeySet();

  /** Those with a key that nobody has closed. */
  public static final Set<KeyedFileIO> OPEN = ConcurrentHashMap.newKeySet();

  private String key = "";

  @Override
  public void initialize(Map<String, String> properties) {
    super.initialize(properties);
    key = properties.getOrDefault(KEY, "");
    if (!key.isEmpty()) {
      OPEN.add(this);
    }
  }

  public String key() {
    return key;
  }

  @Override
  public InputFile newInputFile(String location) {
    return new KeyedFile(super.newInputFile(location));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return new KeyedFile(super.newInputFile(location, length));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    check();
    return super.newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    check();
    super.deleteFile(location);
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return () -> {
      check();
      if (prefix.contains("--table-s3/")) {
        throw new IllegalStateException("the method is not allowed against this resource");
      }
      return super.listPrefix(prefix).iterator();
    };
  }

  @Override
  public void close() {
    OPEN.remove(this);
    super.close();
  }

  private void check() {
    if (EXPIRED.contains(key)) {
      throw new IllegalStateException("the token has expired");
    }
    if (!key.isEmpty() && !OPEN.contains(this)) {
      throw new IllegalStateException("the client is closed");
    }
  }

  private final class KeyedFile implements InputFile {
    private final InputFile file;

    KeyedFile(InputFile file) {
      this.file = file;
    }

    @Override
    public long getLength() {
      check();
      return file.getLength();
    }

    @Override
    public String location() {
      return file.location();
    }

    @Override
    public boolean exists() {
      check();
      return file.exists();
    }

    @Override
    public SeekableInputStream newStream() {
      SeekableInputStream in = file.newStream();
      return new SeekableInputStream() {
        @Override
        public long getPos() throws IOException {
          return in.getPos();
        }

        @Override
        public void seek(long position) throws IOException {
          in.seek(position);
        }

        @Override
        public int read() throws IOException {
          check();
          return in.read();
        }

        @Override
        public int read(byte[] bytes, int start, int length) throws IOException {
          check();
          return in.read(bytes, start, length);
        }

        @Override
        public void close() throws IOException {
          in.close();
        }
      };
    }
  }
}
