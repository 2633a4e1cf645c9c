package dev.thaw.sqlshell;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.LoggerFactory;

/** A private folder that is gone when the process ends, however it ends, since it holds rows. */
final class TemporaryFolder implements AutoCloseable {
  private static final int TRIES = 30;
  private static final long PAUSE_MS = 100;

  private final Path path = Files.createTempDirectory(FolderWatchdog.PREFIX);
  private final FolderWatchdog watchdog = new FolderWatchdog(path);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread owner = Thread.currentThread();
  private volatile Runnable stopWork = () -> {};

  TemporaryFolder() throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::abandon, "thaw-sql-exit"));
    watchdog.removeAbandonedFolders();
  }

  Path path() {
    return path;
  }

  /** Sets how a signal stops work in the folder that ignores interrupts. */
  void atSignal(Runnable stopWork) {
    this.stopWork = stopWork;
  }

  @Override
  public void close() {
    try {
      Utils.delete(path.toFile());
    } catch (IOException e) {
      LoggerFactory.getLogger(TemporaryFolder.class).warn("Cannot remove {}", path, e);
    }
    watchdog.close();
    closed.countDown();
  }

  /** Stops the owning thread first, or it could write into the folder after its removal. */
  private void abandon() {
    try {
      for (int i = 0; i < TRIES && !closed.await(i == 0 ? 0 : PAUSE_MS, MILLISECONDS); i++) {
        owner.interrupt();
        stopWork.run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    close();
  }
}
