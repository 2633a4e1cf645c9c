package dev.thaw.integration.support;

import dev.thaw.storage.table.catalog.SyncingFileIO;
import java.util.Map;
import java.util.stream.StreamSupport;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Iceberg stores whole locations. With {@code kept://} for a folder, a table can be moved. */
public final class KeptFileIO implements SupportsPrefixOperations {
  private final SyncingFileIO local = new SyncingFileIO();
  private String folder;

  @Override
  public void initialize(Map<String, String> properties) {
    folder = properties.get("kept.folder");
  }

  @Override
  public InputFile newInputFile(String location) {
    return new Kept(location);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new Kept(location);
  }

  @Override
  public void deleteFile(String location) {
    local.deleteFile(path(location));
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return StreamSupport.stream(local.listPrefix(path(prefix)).spliterator(), false)
        .map(
            file ->
                new FileInfo(
                    file.location().replace(folder, "kept:/"), file.size(), file.createdAtMillis()))
        .toList();
  }

  @Override
  public void deletePrefix(String prefix) {
    local.deletePrefix(path(prefix));
  }

  private String path(String location) {
    return location.replace("kept:/", folder);
  }

  private final class Kept implements InputFile, OutputFile {
    private final String location;

    Kept(String location) {
      this.location = location;
    }

    @Override
    public String location() {
      return location;
    }

    @Override
    public long getLength() {
      return local.newInputFile(path(location)).getLength();
    }

    @Override
    public boolean exists() {
      return local.newInputFile(path(location)).exists();
    }

    @Override
    public SeekableInputStream newStream() {
      return local.newInputFile(path(location)).newStream();
    }

    @Override
    public PositionOutputStream create() {
      return local.newOutputFile(path(location)).create();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return local.newOutputFile(path(location)).createOrOverwrite();
    }

    @Override
    public InputFile toInputFile() {
      return this;
    }
  }
}
