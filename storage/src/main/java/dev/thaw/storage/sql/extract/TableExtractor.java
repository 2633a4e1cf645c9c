package dev.thaw.storage.sql.extract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.thaw.storage.table.generic.TableRows;
import dev.thaw.storage.threads.DaemonThreads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Turns a table's data files into extracts, several at a time.
 *
 * <p>An engine's own Parquet reader is far faster than the generic reader, but it checks no
 * checksum, knows no delete files or field ids, and has none of the table's credentials. So each
 * file's wanted columns are copied to the local disk as they are stored, and checked on the way.
 * The copy gets a new footer with the table's names, and a column that marks the deleted rows. The
 * engine sees no byte that was not checked.
 *
 * <p>One thread calls. The extracts outlive this object, and the caller removes their folder.
 */
public final class TableExtractor implements Closeable {
  /** More threads than cores hide some of an object store's latency. */
  private static final int THREADS = Math.min(16, 2 * Runtime.getRuntime().availableProcessors());

  private static final int STOP_SECONDS = 2;

  private final Expression filter;
  private final Path folder;
  private final FileExtractor extractor;
  private final CloseableIterable<FileScanTask> plan;
  private final Iterator<FileScanTask> tasks;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, new DaemonThreads("thaw-sql-extract"));
  private final List<FileExtractor.Extract> extracts = new ArrayList<>();
  private int started;

  /**
   * @param projection whole columns of the table, including the filter's
   * @param filter rows that it excludes may be left out
   * @param maxBytes how much of the files' pages may be copied in all
   */
  public TableExtractor(
      Table table, Schema projection, Expression filter, Path folder, long maxBytes) {
    this.filter = filter;
    this.folder = folder;
    this.extractor = new FileExtractor(table, projection, maxBytes);
    this.plan = TableRows.plan(table, filter);
    this.tasks = plan.iterator();
  }

  /**
   * Goes on until that many data files are done, or all are. Returns all extracts so far.
   *
   * @throws NotExtractableException if the table must be read in another way
   */
  public List<ExtractGroup> extractUpTo(long files) {
    Queue<Future<Optional<FileExtractor.Extract>>> running = new ArrayDeque<>();
    while (started < files && tasks.hasNext()) {
      if (running.size() == 2 * THREADS) {
        await(running.remove()).ifPresent(extracts::add);
      }
      FileScanTask task = tasks.next();
      Path target = folder.resolve(started++ + ".parquet");
      running.add(
          threads.submit(() -> extractor.extract(task, TableRows.residual(task, filter), target)));
    }
    running.forEach(extract -> await(extract).ifPresent(extracts::add));
    return extracts.stream()
        .collect(groupingBy(FileExtractor.Extract::schema, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(TableExtractor::group)
        .toList();
  }

  /** Whether no data file is left. */
  public boolean isDone() {
    return !tasks.hasNext();
  }

  /** Waits for the threads, so that none writes into a folder that is being removed. */
  @Override
  public void close() throws IOException {
    if (threads.isShutdown()) {
      return;
    }
    try (plan) {
      threads.shutdownNow();
      threads.awaitTermination(STOP_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ExtractGroup group(List<FileExtractor.Extract> alike) {
    return new ExtractGroup(
        alike.stream().map(FileExtractor.Extract::file).toList(),
        alike.get(0).columnIds(),
        alike.stream().anyMatch(FileExtractor.Extract::hasDeletedRows));
  }

  private static <T> T await(Future<T> result) {
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }
}
