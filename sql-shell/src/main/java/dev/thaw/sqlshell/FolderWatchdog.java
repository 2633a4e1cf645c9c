package dev.thaw.sqlshell;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes a temporary folder even if this process is killed. A shell waits for this process to end,
 * and removes the folder. If the shell dies too, a later process finds the folder unlocked.
 */
final class FolderWatchdog implements AutoCloseable {
  static final String PREFIX = "thaw-sql-";

  private static final Logger LOG = LoggerFactory.getLogger(FolderWatchdog.class);
  private static final String OWNER = "owner";

  /** The shell's input ends with this process. It ignores signals sent to a whole terminal. */
  private static final String WATCH = "trap '' HUP INT TERM; read -r line; rm -rf -- \"$1\"";

  private final Path folder;
  private final FileChannel owner;
  private final @Nullable Process watcher;

  FolderWatchdog(Path folder) throws IOException {
    this.folder = folder.toAbsolutePath();
    // The file is locked before it gets its name, or another process could think it abandoned.
    Path unnamed = folder.resolve(OWNER + ".new");
    this.owner = FileChannel.open(unnamed, CREATE_NEW, WRITE);
    owner.lock();
    Files.move(unnamed, folder.resolve(OWNER));
    this.watcher = watch(this.folder);
  }

  void removeAbandonedFolders() {
    try (DirectoryStream<Path> all = Files.newDirectoryStream(folder.getParent(), PREFIX + "*")) {
      for (Path other : all) {
        if (!other.equals(folder)) {
          removeIfAbandoned(other);
        }
      }
    } catch (IOException e) {
      LOG.debug("Cannot look for abandoned folders", e);
    }
  }

  @Override
  public void close() {
    Utils.closeQuietly(owner, "the lock of the temporary folder");
    if (watcher != null) {
      Utils.closeQuietly(watcher.getOutputStream(), "the input of the folder's watcher");
    }
  }

  /** Anyone can make such a name, so only this user's own folders are touched. */
  private void removeIfAbandoned(Path other) {
    try {
      if (Files.isDirectory(other, NOFOLLOW_LINKS)
          && Files.getOwner(other, NOFOLLOW_LINKS).equals(Files.getOwner(folder))) {
        try (FileChannel lock = FileChannel.open(other.resolve(OWNER), WRITE)) {
          if (lock.tryLock() != null) {
            Utils.delete(other.toFile());
          }
        }
      }
    } catch (IOException | OverlappingFileLockException e) {
      LOG.debug("Leaving {} alone", other, e);
    }
  }

  private static @Nullable Process watch(Path folder) {
    try {
      return new ProcessBuilder("sh", "-c", WATCH, "thaw-sql-watcher", folder.toString())
          .redirectOutput(Redirect.DISCARD)
          .redirectError(Redirect.DISCARD)
          .start();
    } catch (IOException e) {
      LOG.debug("There is no shell to watch {}", folder, e);
      return null;
    }
  }
}
