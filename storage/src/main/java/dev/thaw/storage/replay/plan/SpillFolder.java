package dev.thaw.storage.replay.plan;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The spill folder. All copies share a few files, each of which goes once nothing in it is needed.
 * They are unlinked at once where the system allows it, so a crash leaves nothing behind. Its owner
 * locks it.
 */
final class SpillFolder {
  private static final int SEGMENTS = 64;

  static final class Segment {
    private final FileChannel file;
    private final long created = System.nanoTime();
    private long size;
    private int blocks;

    private Segment(FileChannel file) {
      this.file = file;
    }

    ByteBuffer read(long position, int length) {
      ByteBuffer bytes = ByteBuffer.allocate(length);
      try {
        Utils.readFullyOrFail(file, bytes, position, "a spilled block");
      } catch (IOException e) {
        throw new UncheckedIOException(
            "cannot read a sorted copy. If it was dropped for room, raise replay.spill-limit", e);
      }
      return bytes.flip();
    }

    void write(long position, ByteBuffer bytes) {
      try {
        for (long at = position; bytes.hasRemaining(); ) {
          at += file.write(bytes, at);
        }
      } catch (IOException e) {
        throw new UncheckedIOException("cannot write to replay.spill-folder", e);
      }
    }
  }

  record Place(Segment segment, long position) {}

  private final Path folder;
  private final long limit;
  private final Set<Segment> open = new HashSet<>();
  private @Nullable Segment current;
  private long used;

  SpillFolder(Path folder, long limit) {
    this.folder = folder;
    this.limit = limit;
  }

  long limit() {
    return limit;
  }

  boolean hasRoom(int bytes) {
    return used + bytes <= limit;
  }

  Place allot(int bytes) {
    if (current == null || current.size >= limit / SEGMENTS) {
      current = new Segment(newFile());
      open.add(current);
    }
    Place place = new Place(current, current.size);
    current.size += bytes;
    current.blocks++;
    used += bytes;
    return place;
  }

  /** The segments that are older than {@code age}. They take no more blocks. */
  Set<Segment> retire(Duration age) {
    Set<Segment> old =
        open.stream()
            .filter(
                segment ->
                    Duration.ofNanos(System.nanoTime() - segment.created).compareTo(age) >= 0)
            .collect(Collectors.toCollection(HashSet::new));
    if (old.contains(current)) {
      current = null;
    }
    return old;
  }

  /** Says that one block of the segment is no longer needed. */
  void free(Segment segment) {
    if (--segment.blocks == 0) {
      open.remove(segment);
      used -= segment.size;
      Utils.closeQuietly(segment.file, "a spill file");
      if (segment.equals(current)) {
        current = null;
      }
    }
  }

  private FileChannel newFile() {
    try {
      Files.createDirectories(folder);
      return FileChannel.open(
          Files.createTempFile(folder, "thaw-", ".spill"),
          StandardOpenOption.READ,
          StandardOpenOption.WRITE,
          StandardOpenOption.DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write to replay.spill-folder", e);
    }
  }
}
