package dev.thaw.testkit;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/** Counts, stalls or fails the reads and writes of one catalog's {@link FaultyFileIO}. */
public final class StorageFaults {
  static final String ID = "faults.id";
  static final String DELEGATE = "faults.delegate";
  private static final Map<String, StorageFaults> ALL = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final Queue<String> opened = new ConcurrentLinkedQueue<>();
  final AtomicLong dataRequests = new AtomicLong();
  final AtomicLong dataBytes = new AtomicLong();
  private volatile Consumer<String> beforeOpen = location -> {};

  private volatile Consumer<String> beforeWrite = location -> {};

  public StorageFaults() {
    ALL.put(id, this);
  }

  /** Returns the catalog properties that put these faults in front of a real FileIO. */
  public Map<String, String> catalogProperties(Class<? extends FileIO> real) {
    return Map.of(
        CatalogProperties.FILE_IO_IMPL,
        FaultyFileIO.class.getName(),
        ID,
        id,
        DELEGATE,
        real.getName());
  }

  /** Holds up the opening of matching files until the returned action runs. */
  public Runnable stall(String suffix) {
    CompletableFuture<Boolean> released =
        new CompletableFuture<Boolean>().orTimeout(2, TimeUnit.MINUTES);
    beforeOpen =
        location -> {
          if (location.endsWith(suffix)) {
            released.join();
          }
        };
    return () -> released.complete(true);
  }

  public void fail(String suffix) {
    beforeOpen =
        location -> {
          if (location.endsWith(suffix)) {
            throw new NotFoundException("injected failure for %s", location);
          }
        };
  }

  /** Has {@code action} run before each file is opened, on the thread that opens it. */
  public void beforeOpen(Consumer<String> action) {
    beforeOpen = action;
  }

  /** Has {@code action} run before each file is created or deleted. */
  public void beforeWrite(Consumer<String> action) {
    beforeWrite = action;
  }

  public void heal() {
    beforeWrite = location -> {};
    beforeOpen = location -> {};
  }

  /** Returns the files with this suffix that were opened since the last reset, with repeats. */
  public List<String> opened(String suffix) {
    return opened.stream().filter(location -> location.endsWith(suffix)).toList();
  }

  /** Counts the seeks in data files, each of which would be one request to an object store. */
  public long dataRequests() {
    return dataRequests.get();
  }

  public long dataBytes() {
    return dataBytes.get();
  }

  public void resetCounts() {
    opened.clear();
    dataRequests.set(0);
    dataBytes.set(0);
  }

  static StorageFaults withId(String id) {
    return requireNonNull(ALL.get(id));
  }

  void opening(String location) {
    opened.add(location);
    beforeOpen.accept(location);
  }

  void writing(String location) {
    beforeWrite.accept(location);
  }
}
