package dev.thaw.storage.replay.settings;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * The limits of cold reads.
 *
 * @param memory the bytes that all cold reads together may hold
 * @param spillLimit the bytes that sorted copies may take in {@code spillFolder}
 * @param refreshEvery how often each table is checked for new commits
 * @param planFolder where plans of large tables are kept, if anywhere
 */
public record ReplaySettings(
    long memory,
    Path spillFolder,
    long spillLimit,
    Duration refreshEvery,
    Optional<String> planFolder) {
  public static final long MIN_MEMORY = 16 << 20;

  public static ReplaySettings defaults() {
    return new ReplaySettings(
        Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4),
        Path.of(System.getProperty("java.io.tmpdir")),
        8L << 30,
        Duration.ofSeconds(5),
        Optional.empty());
  }
}
