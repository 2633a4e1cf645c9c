package dev.thaw.storage.replay.live;

import java.time.Duration;

/** Where one lane is reading one partition. It is used under the lock of its {@link HotMatches}. */
final class ScanCursor {
  /** A reader this far ahead waits for the cursor, which costs less than a second one. */
  private static final long NEAR = 10_000;

  /** A gap is shown this seldom, or consumers would spin on a busy source with few matches. */
  private static final Duration GAP_EVERY = Duration.ofMillis(100);

  private static final Duration MIN_TURN = Duration.ofMillis(250);
  private static final Duration MAX_IDLE = Duration.ofSeconds(15);

  final int partition;

  /** The offsets from here up to {@link #position} have no match, and no reader knows that yet. */
  long published;

  long position;

  /** The heap of all the matches that it has found, and of those that some reader has reached. */
  long foundBytes;

  long takenBytes;

  private final long began = System.nanoTime();
  private long publishedAt = began - GAP_EVERY.toNanos();
  private long wantedAt = began;

  ScanCursor(int partition, long offset) {
    this.partition = partition;
    this.published = offset;
    this.position = offset;
  }

  boolean willReach(long offset) {
    return published <= offset && offset - position <= NEAR;
  }

  /** Notes a reader that has got as far as that many of the found bytes. */
  void wantedUpTo(long bytes) {
    takenBytes = Math.max(takenBytes, bytes);
    wantedAt = System.nanoTime();
  }

  boolean hasGapToShow() {
    return position > published && System.nanoTime() - publishedAt >= GAP_EVERY.toNanos();
  }

  void markPublished() {
    published = position;
    publishedAt = System.nanoTime();
  }

  boolean hasHadItsTurn() {
    return System.nanoTime() - began > MIN_TURN.toNanos();
  }

  boolean isIdle() {
    return System.nanoTime() - wantedAt > MAX_IDLE.toNanos();
  }
}
