package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.offsets.ParallelReads;
import dev.thaw.storage.threads.LoadOnceCache;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that each numbered file gets its sidecars, which must be there before an expiry takes
 * the file away. A load stores those of a small commit itself. The rest is left to a background
 * thread, so that a large table is served at once, and a reader that comes first stores those of
 * the one file that it reads. It is thread-safe.
 */
final class SidecarKeeper {
  private static final int MAX_FILES_IN_LOAD = 16;
  private static final long MAX_ROWS_IN_LOAD = 100_000;

  /** With this many files to look at, listing the folder takes fewer requests. */
  private static final int WORTH_LISTING = 100;

  private record Task(RowStore rows, NumberedFile file, IndexedFile source) {}

  private final ThrottledLog log = new ThrottledLog(SidecarKeeper.class);
  private final TableTopicResources resources;
  private final Set<NumberedFile> stored = ConcurrentHashMap.newKeySet();

  /** It is here to make all who want one file's sidecars wait for the first. */
  private final LoadOnceCache<NumberedFile, Boolean> storing =
      new LoadOnceCache<>(MAX_FILES_IN_LOAD, done -> 1, Duration.ofSeconds(1));

  /** The files that the last load left. Only loads use it. */
  private Set<NumberedFile> leftOver = Set.of();

  // This object's lock guards these.
  private Queue<Task> backlog = new ArrayDeque<>();
  private boolean isWorking;

  private volatile boolean hasListed;

  SidecarKeeper(TableTopicResources resources) {
    this.resources = resources;
  }

  /** Blocks briefly. Call it with each entry that the ledger has taken. */
  void follow(RowNumbering.Result state) {
    List<NumberedFile> files = state.rows().entry().files();
    stored.retainAll(Set.copyOf(files));
    List<Task> now = new ArrayList<>();
    Queue<Task> later = new ArrayDeque<>();
    long rows = 0;
    for (NumberedFile file :
        files.stream()
            .filter(file -> !stored.contains(file))
            .sorted(Comparator.comparingLong(NumberedFile::first))
            .toList()) {
      Task task = new Task(state.rows(), file, requireNonNull(state.files().get(file.location())));
      if (!leftOver.contains(file)
          && now.size() < MAX_FILES_IN_LOAD
          && rows + file.rows() <= MAX_ROWS_IN_LOAD) {
        rows += file.rows();
        now.add(task);
      } else {
        later.add(task);
      }
    }
    leftOver = later.stream().map(Task::file).collect(toSet());
    ParallelReads.forEach(
        now,
        resources.readers(),
        task -> attempt(task, () -> require(task.rows, task.file, task.source)));
    leave(later);
  }

  /** Blocks until the file has its sidecars. */
  void require(RowStore rows, NumberedFile file, IndexedFile source) {
    if (rows.sidecars().mayWrite() && !stored.contains(file)) {
      storing.get(
          file,
          () -> {
            rows.store(file, source);
            return stored.add(file);
          });
    }
  }

  private synchronized void leave(Queue<Task> tasks) {
    backlog = tasks;
    if (!isWorking && !tasks.isEmpty()) {
      isWorking = true;
      resources.background().execute(this::work);
    }
  }

  /** Takes one file, and then lets other topics have their turn. */
  private void work() {
    try {
      Task task = poll();
      if (task != null) {
        attempt(task, () -> skipStored(task.rows));
        attempt(task, () -> require(task.rows, task.file, task.source));
      }
    } finally {
      synchronized (this) {
        isWorking = false;
        if (!resources.background().isShutdown()) {
          leave(backlog);
        }
      }
    }
  }

  private synchronized @Nullable Task poll() {
    return backlog.poll();
  }

  private synchronized int waiting() {
    return backlog.size();
  }

  /** After a restart, nearly all files have their sidecars already. */
  private void skipStored(RowStore rows) {
    if (hasListed || waiting() < WORTH_LISTING) {
      return;
    }
    hasListed = true;
    Map<String, Long> lengths = rows.sidecars().list();
    rows.entry().files().stream()
        .filter(file -> rows.isStored(file, name -> lengths.getOrDefault(name, 0L)))
        .forEach(stored::add);
  }

  /** The next load or a reader of the file tries again. */
  private void attempt(Task task, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      if (!Thread.currentThread().isInterrupted()) {
        log.warn(
            "store",
            "Cannot record the rows of {} in the ledger's sidecars: {}",
            task.file.location(),
            ErrorCauses.describe(e));
      }
    }
  }
}
