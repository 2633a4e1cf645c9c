package dev.thaw.perf.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Keeps a virtual machine's troubles out of a measurement: its host takes the cores away, or its
 * page cache is emptied in the background. Both slow a broker more than they slow Thaw.
 */
public final class NoiseGuard {
  private static final int TRIES = 4;
  private static final double TOLERATED_STEAL = 0.03;

  /** A hundredth of the usual workload: other processes read a little, too. */
  private static final long TOLERATED_KIB = 6000;

  private static final double TICKS_PER_SECOND = 100;

  private record Counters(long nanos, long stolenTicks, long kibRead) {
    static Counters now() {
      return new Counters(
          System.nanoTime(), field("/proc/stat", "cpu ", 8), field("/proc/vmstat", "pgpgin ", 1));
    }

    Optional<String> troubleSince(Counters start) {
      double coreSeconds = (nanos - start.nanos) / 1e9 * Runtime.getRuntime().availableProcessors();
      double stolen = (stolenTicks - start.stolenTicks) / TICKS_PER_SECOND / coreSeconds;
      if (stolen > TOLERATED_STEAL) {
        return Optional.of("the host took %.0f%% of the cores".formatted(100 * stolen));
      }
      long read = kibRead - start.kibRead;
      return read > TOLERATED_KIB
          ? Optional.of("%,d KiB were read from disk".formatted(read))
          : Optional.empty();
    }
  }

  private int repeated;
  private int kept;

  /** Measures again while the machine is disturbed, up to a limit. */
  public <T> T without(Supplier<T> measurement) {
    for (int tries = 1; ; tries++) {
      Counters start = Counters.now();
      T result = measurement.get();
      Optional<String> trouble = Counters.now().troubleSince(start);
      if (trouble.isEmpty()) {
        return result;
      }
      if (tries == TRIES) {
        kept++;
        System.err.println("Counting a disturbed measurement: " + trouble.get());
        return result;
      }
      repeated++;
      System.err.println("Measuring again: " + trouble.get());
    }
  }

  public int repeated() {
    return repeated;
  }

  /** How many measurements were disturbed on their last try too. */
  public int kept() {
    return kept;
  }

  /** Zero where there is no such file: only Linux tells. */
  private static long field(String file, String lineStart, int index) {
    if (!Files.exists(Path.of(file))) {
      return 0;
    }
    try {
      return Files.readAllLines(Path.of(file)).stream()
          .filter(line -> line.startsWith(lineStart))
          .mapToLong(line -> Long.parseLong(line.split(" +", -1)[index]))
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
