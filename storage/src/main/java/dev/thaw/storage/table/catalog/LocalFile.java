package dev.thaw.storage.table.catalog;

import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** A file on the local disk that syncs when it is closed after writing. */
final class LocalFile implements InputFile, OutputFile {
  static final long UNKNOWN_LENGTH = -1;

  private final String location;
  private final Path path;
  private final long length;

  LocalFile(String location, long length) {
    this.location = location;
    this.path = SyncingFileIO.localPath(location);
    this.length = length;
  }

  @Override
  public String location() {
    return location;
  }

  @Override
  public boolean exists() {
    return Files.exists(path);
  }

  @Override
  public long getLength() {
    try {
      return length == UNKNOWN_LENGTH ? Files.size(path) : length;
    } catch (IOException e) {
      throw new NotFoundException(e, "cannot read %s", location);
    }
  }

  @Override
  public SeekableInputStream newStream() {
    return org.apache.iceberg.Files.localInput(path.toFile()).newStream();
  }

  @Override
  public PositionOutputStream create() {
    if (exists()) {
      throw new AlreadyExistsException("%s already exists", location);
    }
    return createOrOverwrite();
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    Path folder = requireNonNull(path.getParent());
    SyncingFileIO.createFolder(folder);
    try {
      return new SyncingStream(new FileOutputStream(path.toFile()), folder);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot create " + location, e);
    }
  }

  @Override
  public InputFile toInputFile() {
    return this;
  }

  private static final class SyncingStream extends PositionOutputStream {
    private final FileOutputStream file;
    private final OutputStream buffered;
    private final Path folder;
    private long position;
    private boolean closed;

    SyncingStream(FileOutputStream file, Path folder) {
      this.file = file;
      this.buffered = new BufferedOutputStream(file, 64 * 1024);
      this.folder = folder;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int b) throws IOException {
      buffered.write(b);
      position++;
    }

    @Override
    public void write(byte[] bytes, int start, int count) throws IOException {
      buffered.write(bytes, start, count);
      position += count;
    }

    @Override
    public void close() throws IOException {
      if (closed) {
        return;
      }
      closed = true;
      try (file) {
        buffered.flush();
        file.getFD().sync();
      }
      SyncingFileIO.syncFolder(folder);
    }
  }
}
