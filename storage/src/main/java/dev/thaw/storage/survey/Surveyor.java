package dev.thaw.storage.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.generic.FileRows;
import dev.thaw.storage.index.FilePart;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.layout.Layout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Surveys one table's files, each once for as long as it is in the table. For one thread. */
public final class Surveyor {
  /** Enough to hide storage's latency, and to leave the readers' threads to consumers. */
  private static final int LANES = 4;

  private final Executor readers;
  private final Map<String, Survey> read = new ConcurrentHashMap<>();
  private @Nullable Layout readWith;

  public Surveyor(Executor readers) {
    this.readers = readers;
  }

  /** Blocks. What it has read before a failure is kept for the next call. */
  public Surveyed survey(Table table, Schema schema, Layout layout, List<IndexedFile> files) {
    Layout places = layout.places();
    if (!places.equals(readWith)) {
      read.clear();
      readWith = places;
    }
    read.keySet().retainAll(files.stream().map(file -> file.file().location()).collect(toSet()));
    Queue<IndexedFile> unknown =
        files.stream()
            .filter(
                file ->
                    !read.containsKey(file.file().location())
                        && Survey.ofStatistics(file).isEmpty())
            .collect(Collectors.toCollection(ConcurrentLinkedQueue::new));
    FileRows rows = new FileRows(table);
    Runnable lane =
        () -> {
          for (IndexedFile file = unknown.poll(); file != null; file = unknown.poll()) {
            read.put(
                file.file().location(), Survey.read(rows, file, places.project(schema), places));
          }
        };
    await(
        IntStream.range(0, Math.min(LANES, unknown.size()))
            .mapToObj(i -> CompletableFuture.runAsync(lane, readers))
            .toList());

    Map<Integer, List<FilePart>> parts = new HashMap<>();
    long unplaced = 0;
    for (IndexedFile file : files) {
      Survey survey =
          Survey.ofStatistics(file)
              .orElseGet(() -> requireNonNull(read.get(file.file().location())));
      survey
          .partitions()
          .forEach(
              (partition, share) ->
                  parts.computeIfAbsent(partition, key -> new ArrayList<>()).add(share.of(file)));
      unplaced += survey.unplaced();
    }
    return new Surveyed(parts, unplaced, read.size());
  }

  private static void await(List<CompletableFuture<Void>> lanes) {
    try {
      CompletableFuture.allOf(lanes.toArray(CompletableFuture<?>[]::new)).get();
    } catch (ExecutionException e) {
      throw new CompletionException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("stopped while reading the table's offsets", e);
    }
  }
}
