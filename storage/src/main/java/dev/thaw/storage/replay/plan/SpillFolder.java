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
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Holds the blocks that do not fit in memory. All copies share a few files, and a file is deleted
 * once none of its blocks is needed. Files are unlinked at once where the system allows it, so a
 * crash leaves nothing behind. Call it under the lock of {@link SortedCopies}.
 */
final class SpillFolder {
  private static final int FILES = 64;

  static final class SpillFile {
    private final FileChannel channel;
    private final long created = System.nanoTime();
    private long size;
    private int blocks;

    private SpillFile(FileChannel channel) {
      this.channel = channel;
    }

    ByteBuffer read(long position, int length) {
      ByteBuffer bytes = ByteBuffer.allocate(length);
      try {
        Utils.readFullyOrFail(channel, bytes, position, "a spilled block");
      } catch (IOException e) {
        throw new UncheckedIOException(
            "cannot read a sorted copy. If it was dropped for room, raise replay.spill-limit", e);
      }
      return bytes.flip();
    }

    void write(long position, ByteBuffer bytes) {
      try {
        for (long at = position; bytes.hasRemaining(); ) {
          at += channel.write(bytes, at);
        }
      } catch (IOException e) {
        throw new UncheckedIOException("cannot write to replay.spill-folder", e);
      }
    }
  }

  record Place(SpillFile file, long position) {}

  private final Path folder;
  private final long limit;
  private final Set<SpillFile> open = new HashSet<>();
  private @Nullable SpillFile current;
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
    if (current == null || current.size >= limit / FILES) {
      current = new SpillFile(newFile());
      open.add(current);
    }
    Place place = new Place(current, current.size);
    current.size += bytes;
    current.blocks++;
    used += bytes;
    return place;
  }

  /** Returns the files that are older than {@code age}. They take no more blocks. */
  Set<SpillFile> retire(Duration age) {
    Set<SpillFile> old = new HashSet<>(open);
    old.removeIf(file -> Duration.ofNanos(System.nanoTime() - file.created).compareTo(age) < 0);
    if (old.contains(current)) {
      current = null;
    }
    return old;
  }

  /** Says that one block of the file is no longer needed. */
  void free(SpillFile file) {
    if (--file.blocks == 0) {
      open.remove(file);
      used -= file.size;
      Utils.closeQuietly(file.channel, "a spill file");
      if (file.equals(current)) {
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
