package dev.thaw.codec.columns.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.junit.jupiter.api.Test;

class CommitRetryTest {
  private final CommitRetry retry = new CommitRetry(3, 1, CommitFailedException.class::isInstance);
  private final RuntimeException lostRace = new CommitFailedException("lost");
  private final AtomicInteger attempts = new AtomicInteger();

  @Test
  void returnsTheFirstSuccess() {
    assertThat(retry.<Integer>get("t", number -> number < 3 ? fail(lostRace) : number))
        .isEqualTo(3);
  }

  @Test
  void throwsTheLastFailure() {
    assertThatThrownBy(() -> retry.get("t", number -> fail(lostRace))).isSameAs(lostRace);
    assertThat(attempts).hasValue(3);
  }

  @Test
  void neverRetriesAnotherFailure() {
    RuntimeException other = new IllegalStateException();
    assertThatThrownBy(() -> retry.get("t", number -> fail(other))).isSameAs(other);
    assertThat(attempts).hasValue(1);
  }

  @Test
  void stopsWhenInterrupted() {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> retry.get("t", number -> fail(lostRace))).isSameAs(lostRace);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(attempts).hasValue(1);
  }

  private int fail(RuntimeException failure) {
    attempts.incrementAndGet();
    throw failure;
  }
}
