package dev.thaw.storage.replay.tabletopic.sidecar;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.io.InputFile;
import org.roaringbitmap.RoaringBitmap;

/** The sidecar with the positions of a data file's deleted rows. It outlasts the delete files. */
public record DeletedRowsFile(SidecarFolder folder, String id) {
  public String name() {
    return id + ".deleted";
  }

  /** Returns nothing if the file is missing or damaged. */
  public Optional<RoaringBitmap> read() {
    return folder.find(name()).map(DeletedRowsFile::bytes).flatMap(DeletedRowsFile::parse);
  }

  public void write(RoaringBitmap positions) {
    ByteBuffer bytes = ByteBuffer.allocate(positions.serializedSizeInBytes());
    positions.serialize(bytes);
    try (OutputStream out = new GZIPOutputStream(folder.create(name()))) {
      out.write(bytes.array());
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + folder.location(name()), e);
    }
  }

  private static byte[] bytes(InputFile file) {
    try (InputStream in = file.newStream()) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the ledger's sidecar " + file.location(), e);
    }
  }

  private static Optional<RoaringBitmap> parse(byte[] stored) {
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(stored))) {
      RoaringBitmap positions = new RoaringBitmap();
      positions.deserialize(ByteBuffer.wrap(in.readAllBytes()));
      return Optional.of(positions);
    } catch (IOException damaged) {
      return Optional.empty();
    }
  }
}
