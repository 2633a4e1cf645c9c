package dev.thaw.storage.table.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The storage credentials of one table. They are renewed at their first use after half of their
 * life, or after a failure. Any thread that may block can call.
 *
 * <p>Nothing here closes a FileIO. Iceberg's catalog does that once the table that it came with is
 * unreachable, so each {@link Lease} holds that table, and each open stream holds its lease.
 */
final class StorageCredentials {
  private static final Logger LOG = LoggerFactory.getLogger(StorageCredentials.class);

  /** Applies to credentials without an expiry. AWS's shortest last three times as long. */
  private static final Duration DEFAULT_USE = Duration.ofMinutes(5);

  private static final Duration MIN_PAUSE = Duration.ofSeconds(1);

  /** After this wait for a stalled catalog, reads go on with credentials that may still work. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(5);

  /** Matches Iceberg's properties for S3, Google and Azure, all in milliseconds since 1970. */
  private static final Pattern EXPIRY =
      Pattern.compile(
          "s3\\.session-token-expires-at-ms|gcs\\.oauth2\\.token-expires-at"
              + "|adls\\.sas-token-expires-at-ms\\..+");

  interface StorageCall<T, E extends Exception> {
    T run() throws E;
  }

  interface StorageAction<E extends Exception> {
    void run() throws E;
  }

  /** The credentials that came with one load of the table. */
  static final class Lease {
    private final Table table;
    private volatile Instant due;

    private Lease(Table table) {
      this.table = table;
      this.due = halfLife(table.io());
    }

    FileIO io() {
      return table.io();
    }

    /** Clouds report expiry differently, so any failure but a missing file causes a renewal. */
    <T, E extends Exception> T call(StorageCall<T, E> call) throws E {
      try {
        return call.run();
      } catch (Exception e) {
        if (!(e instanceof NotFoundException)) {
          due = Instant.MIN;
        }
        throw e;
      }
    }

    <E extends Exception> void run(StorageAction<E> action) throws E {
      call(
          () -> {
            action.run();
            return true;
          });
    }
  }

  private final Supplier<CompletableFuture<Table>> load;
  private volatile Lease lease;
  private CompletableFuture<Boolean> waiting = completedFuture(true);
  private Instant nextLoad = Instant.MIN;

  StorageCredentials(Table table, Supplier<CompletableFuture<Table>> load) {
    this.lease = new Lease(table);
    this.load = load;
  }

  /** Returns the old credentials if the catalog gives no new ones in time. */
  Lease lease() {
    if (!Instant.now().isBefore(lease.due)) {
      renewal().join();
    }
    return lease;
  }

  private synchronized CompletableFuture<Boolean> renewal() {
    if (Instant.now().isAfter(nextLoad)) {
      CompletableFuture<Table> loading = load.get();
      nextLoad = Instant.MAX;
      waiting =
          loading
              .handle(this::take)
              .copy()
              .completeOnTimeout(false, MAX_WAIT.toMillis(), MILLISECONDS);
    }
    return waiting;
  }

  private synchronized boolean take(@Nullable Table loaded, @Nullable Throwable failure) {
    nextLoad = Instant.now().plus(MIN_PAUSE);
    // Another table may have taken the name, and its credentials are not for these files.
    if (loaded == null || !Objects.equals(loaded.uuid(), lease.table.uuid())) {
      LOG.debug("Table {} keeps its storage keys, for want of new ones", lease.table, failure);
      return false;
    }
    lease = new Lease(loaded);
    return true;
  }

  private static Instant halfLife(FileIO io) {
    Instant now = Instant.now();
    Stream<StorageCredential> credentials =
        io instanceof SupportsStorageCredentials keyed
            ? keyed.credentials().stream()
            : Stream.empty();
    return Stream.concat(Stream.of(properties(io)), credentials.map(StorageCredential::config))
        .flatMap(config -> config.entrySet().stream())
        .filter(entry -> EXPIRY.matcher(entry.getKey()).matches())
        .map(Map.Entry::getValue)
        .filter(millis -> millis.matches("\\d{1,18}"))
        .map(millis -> now.plusMillis((Long.parseLong(millis) - now.toEpochMilli()) / 2))
        .min(Instant::compareTo)
        .orElse(now.plus(DEFAULT_USE));
  }

  private static Map<String, String> properties(FileIO io) {
    try {
      return io.properties();
    } catch (UnsupportedOperationException e) {
      return Map.of();
    }
  }
}
