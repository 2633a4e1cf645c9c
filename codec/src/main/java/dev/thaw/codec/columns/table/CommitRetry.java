package dev.thaw.codec.columns.table;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.slf4j.LoggerFactory;

/**
 * Retries a commit to a table, after random pauses that grow up to {@code maxPauseMs}. A commit
 * that threw may still have landed, so each attempt must check what the table already has. The last
 * failure is thrown as it is, and an interrupt ends the retries.
 */
public record CommitRetry(int maxAttempts, long maxPauseMs, Predicate<RuntimeException> retriesOn) {
  /** Pauses are short, because the slow commit that starts first wins a race. */
  public static final CommitRetry SCHEMA_CHANGE =
      new CommitRetry(
          30,
          50,
          e -> e instanceof CommitFailedException || e instanceof CommitStateUnknownException);

  /** Refreshes the table before each retry. */
  public void run(Table table, Runnable attempt) {
    get(
        table.name(),
        number -> {
          if (number > 1) {
            table.refresh();
          }
          attempt.run();
          return table;
        });
  }

  /** Each attempt is given its number, from 1, and must refresh the table itself. */
  public <T> T get(String table, IntFunction<T> attempt) {
    for (int number = 1; ; number++) {
      try {
        return attempt.apply(number);
      } catch (RuntimeException e) {
        if (number == maxAttempts || Thread.currentThread().isInterrupted() || !retriesOn.test(e)) {
          throw e;
        }
        LoggerFactory.getLogger(CommitRetry.class).debug("Trying the commit to {} again", table, e);
        long limit = Math.min(maxPauseMs, 20L << Math.min(number, 10));
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(MILLISECONDS.toNanos(limit)));
      }
    }
  }
}
