package dev.thaw.sqlshell;

import dev.thaw.storage.threads.DaemonThreads;
import java.util.concurrent.CompletableFuture;

/** DuckDB's native library, which its driver unpacks from a jar at every start. */
final class DuckDbLibrary {
  private DuckDbLibrary() {}

  /** Unpacking takes as long as reading the options and the config, so it runs beside them. */
  static void loadInBackground() {
    CompletableFuture<Void> loaded =
        CompletableFuture.runAsync(
            DuckDbLibrary::load,
            task -> new DaemonThreads("thaw-sql-load").newThread(task).start());
    // The driver removes its copy at exit only if it got to finish it.
    Runtime.getRuntime().addShutdownHook(new Thread(loaded::join, "thaw-sql-load-exit"));
  }

  private static void load() {
    try {
      Class.forName("org.duckdb.DuckDBNative");
    } catch (ClassNotFoundException | LinkageError e) {
      // Opening the engine fails too, and gives this failure as its cause.
    }
  }
}
