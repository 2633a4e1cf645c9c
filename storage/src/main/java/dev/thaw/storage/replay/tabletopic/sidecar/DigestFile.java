package dev.thaw.storage.replay.tabletopic.sidecar;

import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.TemporaryFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.function.ObjIntConsumer;
import java.util.zip.CRC32;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * The sidecar with a digest of each of a data file's {@code rows}. It has blocks of a fixed size,
 * each with a checksum, so that a few rows' digests can be read without the others.
 */
public record DigestFile(SidecarFolder folder, String id, long rows) {
  private static final int BLOCK_ROWS = 1024;
  private static final int BLOCK_BYTES = BLOCK_ROWS * Digest.BYTES + Integer.BYTES;
  private static final Digest NO_ROW = new Digest(0, 0);

  public String name() {
    return id + ".digests";
  }

  /** A file of any other length was cut short. */
  public long length() {
    return rows * Digest.BYTES + (rows + BLOCK_ROWS - 1) / BLOCK_ROWS * Integer.BYTES;
  }

  /**
   * Passes on the digests at these positions, in order. Returns those that are missing or damaged.
   */
  public RoaringBitmap read(RoaringBitmap positions, ObjIntConsumer<Digest> sink) {
    InputFile file =
        folder.find(name()).filter(found -> found.getLength() == length()).orElse(null);
    if (file == null) {
      return positions;
    }
    RoaringBitmap unknown = new RoaringBitmap();
    try (SeekableInputStream in = file.newStream()) {
      for (PeekableIntIterator wanted = positions.getIntIterator(); wanted.hasNext(); ) {
        int block = wanted.peekNext() / BLOCK_ROWS;
        ByteBuffer digests = readBlock(in, block);
        while (wanted.hasNext() && wanted.peekNext() / BLOCK_ROWS == block) {
          int position = wanted.next();
          if (digests.limit() == 0) {
            unknown.add(position);
          } else {
            sink.accept(
                Digest.of(digests.position(position % BLOCK_ROWS * Digest.BYTES)), position);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the ledger's sidecar " + file.location(), e);
    }
    return unknown;
  }

  public Writer create() {
    return new Writer(this);
  }

  /** Returns an empty buffer if the block is damaged. */
  private ByteBuffer readBlock(SeekableInputStream in, int block) throws IOException {
    int size = (int) Math.min(BLOCK_ROWS, rows - (long) block * BLOCK_ROWS) * Digest.BYTES;
    in.seek((long) block * BLOCK_BYTES);
    ByteBuffer bytes = ByteBuffer.wrap(in.readNBytes(size + Integer.BYTES));
    boolean isSound =
        bytes.limit() == size + Integer.BYTES && bytes.getInt(size) == checksum(bytes, size);
    return bytes.limit(isSound ? size : 0);
  }

  private static int checksum(ByteBuffer block, int size) {
    CRC32 crc = new CRC32();
    crc.update(block.slice(0, size));
    return (int) crc.getValue();
  }

  private UncheckedIOException cannotWrite(IOException cause) {
    return new UncheckedIOException("cannot write " + folder.location(name()), cause);
  }

  /**
   * Nothing reaches storage before {@link #finish}, so a replica that gives up cannot replace
   * another's whole file with a short one. Until then the blocks wait in a temporary file.
   */
  public static final class Writer implements AutoCloseable {
    private final DigestFile file;
    private final byte[] bytes = new byte[BLOCK_BYTES];
    private final ByteBuffer block = ByteBuffer.wrap(bytes);
    private @Nullable FileChannel spool;
    private long position;

    private Writer(DigestFile file) {
      this.file = file;
    }

    /** Positions must rise. A row that is left out gets zeros. */
    public void put(long at, Digest digest) {
      skipTo(at);
      append(digest);
    }

    public void finish() {
      skipTo(file.rows);
      // A command that only looks can read the data file again.
      if (!file.folder.mayWrite()) {
        return;
      }
      try (OutputStream out = file.folder.create(file.name())) {
        if (spool != null) {
          Channels.newInputStream(spool.position(0)).transferTo(out);
        }
        out.write(bytes, 0, sealBlock().limit());
      } catch (IOException e) {
        throw file.cannotWrite(e);
      }
    }

    @Override
    public void close() {
      Utils.closeQuietly(spool, "a temporary file");
    }

    private void skipTo(long at) {
      while (position < at) {
        append(NO_ROW);
      }
    }

    private void append(Digest digest) {
      if (block.position() == BLOCK_ROWS * Digest.BYTES) {
        writeBlock();
      }
      block.putLong(digest.high()).putLong(digest.low());
      position++;
    }

    private ByteBuffer sealBlock() {
      return block.putInt(checksum(block, block.position())).flip();
    }

    private void writeBlock() {
      try {
        if (spool == null) {
          spool = TemporaryFiles.open(".digests");
        }
        Utils.writeFully(spool, sealBlock());
        block.clear();
      } catch (IOException e) {
        throw file.cannotWrite(e);
      }
    }
  }
}
