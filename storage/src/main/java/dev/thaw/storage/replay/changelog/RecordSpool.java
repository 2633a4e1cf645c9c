package dev.thaw.storage.replay.changelog;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.digest.TemporaryFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Holds the records of one commit, and gives them back in groups of a few partitions. A table's
 * rows come in no order of partition, and only some dozens of data files can be open, so writing
 * them at once would make a small file for each partition again and again. What does not fit a
 * group's buffer goes to a temporary file that has no name. For one thread.
 */
final class RecordSpool implements AutoCloseable {
  private static final int MAX_GROUPS = 256;
  private static final int BUFFER_BYTES = 16 << 10;
  private static final int FIXED_BYTES = 4 * Integer.BYTES + 2 * Long.BYTES;

  /** {@code cause} says why a row could not be encoded. */
  record Entry(
      int partition,
      long offset,
      long timestamp,
      @Nullable ByteBuffer key,
      @Nullable ByteBuffer value,
      @Nullable ByteBuffer cause) {}

  /** The entries of some partitions, in the order in which they were added. */
  final class Group {
    private final List<Range> blocks = new ArrayList<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);

    void forEach(Consumer<Entry> action) {
      blocks.forEach(block -> parse(read(block), action));
      parse(buffer.duplicate().flip(), action);
    }
  }

  private final Map<Integer, Group> groups = new TreeMap<>();
  private @Nullable FileChannel file;
  private long fileBytes;
  private long bytes;

  void add(Entry entry) {
    Group group = groups.computeIfAbsent(entry.partition % MAX_GROUPS, any -> new Group());
    int size = FIXED_BYTES + size(entry.key) + size(entry.value) + size(entry.cause);
    if (size > group.buffer.remaining()) {
      group.blocks.add(write(group.buffer.flip()));
      group.buffer.clear();
    }
    ByteBuffer target = size > BUFFER_BYTES ? ByteBuffer.allocate(size) : group.buffer;
    target.putInt(entry.partition).putLong(entry.offset).putLong(entry.timestamp);
    put(target, entry.key);
    put(target, entry.value);
    put(target, entry.cause);
    if (size > BUFFER_BYTES) {
      group.blocks.add(write(target.flip()));
    }
    bytes += size;
  }

  long bytes() {
    return bytes;
  }

  Collection<Group> groups() {
    return groups.values();
  }

  @Override
  public void close() {
    Utils.closeQuietly(file, "a temporary file of records");
  }

  private static int size(@Nullable ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining();
  }

  private static void put(ByteBuffer target, @Nullable ByteBuffer bytes) {
    if (bytes == null) {
      target.putInt(-1);
    } else {
      target.putInt(bytes.remaining()).put(bytes.duplicate());
    }
  }

  private static void parse(ByteBuffer block, Consumer<Entry> action) {
    while (block.hasRemaining()) {
      action.accept(
          new Entry(
              block.getInt(),
              block.getLong(),
              block.getLong(),
              Utils.readBytes(block, block.getInt()),
              Utils.readBytes(block, block.getInt()),
              Utils.readBytes(block, block.getInt())));
    }
  }

  private Range write(ByteBuffer block) {
    long from = fileBytes;
    fileBytes += block.remaining();
    try {
      if (file == null) {
        file = TemporaryFiles.open(".records");
      }
      Utils.writeFully(file, block);
    } catch (IOException e) {
      throw new UncheckedIOException(
          "cannot keep records in " + System.getProperty("java.io.tmpdir"), e);
    }
    return new Range(from, fileBytes);
  }

  private ByteBuffer read(Range block) {
    ByteBuffer bytes = ByteBuffer.allocate((int) block.size());
    try {
      Utils.readFullyOrFail(requireNonNull(file), bytes, block.from(), "records");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.flip();
  }
}
