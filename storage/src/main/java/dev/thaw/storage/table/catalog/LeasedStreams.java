package dev.thaw.storage.table.catalog;

import dev.thaw.storage.table.catalog.StorageCredentials.Lease;
import java.io.IOException;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** Streams that keep their storage client open, and tell their lease when storage refuses them. */
final class LeasedStreams {
  private LeasedStreams() {}

  static SeekableInputStream of(Lease lease, SeekableInputStream in) {
    return in instanceof RangeReadable ranges
        ? new RangeInput(lease, in, ranges)
        : new Input(lease, in);
  }

  static PositionOutputStream of(Lease lease, PositionOutputStream out) {
    return new Output(lease, out);
  }

  private static class Input extends SeekableInputStream {
    final Lease lease;
    private final SeekableInputStream in;

    Input(Lease lease, SeekableInputStream in) {
      this.lease = lease;
      this.in = in;
    }

    @Override
    public long getPos() throws IOException {
      return in.getPos();
    }

    @Override
    public void seek(long position) throws IOException {
      lease.run(() -> in.seek(position));
    }

    @Override
    public long skip(long bytes) throws IOException {
      return lease.call(() -> in.skip(bytes));
    }

    @Override
    public int read() throws IOException {
      return lease.call(in::read);
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
      return lease.call(() -> in.read(bytes, start, length));
    }

    @Override
    public void close() throws IOException {
      lease.run(in::close);
    }
  }

  private static final class RangeInput extends Input implements RangeReadable {
    private final RangeReadable ranges;

    RangeInput(Lease lease, SeekableInputStream in, RangeReadable ranges) {
      super(lease, in);
      this.ranges = ranges;
    }

    @Override
    public void readFully(long position, byte[] bytes, int start, int length) throws IOException {
      lease.run(() -> ranges.readFully(position, bytes, start, length));
    }

    @Override
    public int readTail(byte[] bytes, int start, int length) throws IOException {
      return lease.call(() -> ranges.readTail(bytes, start, length));
    }
  }

  private static final class Output extends PositionOutputStream {
    private final Lease lease;
    private final PositionOutputStream out;

    Output(Lease lease, PositionOutputStream out) {
      this.lease = lease;
      this.out = out;
    }

    @Override
    public long getPos() throws IOException {
      return out.getPos();
    }

    @Override
    public long storedLength() throws IOException {
      return out.storedLength();
    }

    @Override
    public void write(int value) throws IOException {
      lease.run(() -> out.write(value));
    }

    @Override
    public void write(byte[] bytes, int start, int length) throws IOException {
      lease.run(() -> out.write(bytes, start, length));
    }

    @Override
    public void flush() throws IOException {
      lease.run(out::flush);
    }

    @Override
    public void close() throws IOException {
      lease.run(out::close);
    }
  }
}
