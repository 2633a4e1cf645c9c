package dev.thaw.storage.replay.cache;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Bounds the memory of cold reads. A buffer counts until its last holder releases it, whether that
 * is the cache or a stalled client's socket. Work blocks before it starts until its estimate fits,
 * and never afterwards, so loads cannot deadlock on each other's memory. It is thread-safe.
 */
public final class MemoryBudget implements AutoCloseable {
  private static final Duration MAX_WAIT = Duration.ofSeconds(20);

  /** For this long, a wait may be only for other work to end, and is no shortage. */
  static final Duration SHORT_WAIT = Duration.ofMillis(250);

  private final long limit;
  private final DirectBufferPool pool;
  private long used;
  private int waiters;
  private int reservations;

  /** Memory that is counted until it is closed. */
  public final class Reservation implements AutoCloseable {
    private long left;

    private boolean isWorking = true;

    private Reservation(long bytes) {
      left = bytes;
      countReservations(1);
    }

    /** Copies as the budget does, but draws on this reservation first. */
    public ByteBuf copyOf(ByteBuffer bytes) {
      long reserved = Math.min(left, bytes.remaining());
      ByteBuf copy = counted(bytes, reserved);
      left -= reserved;
      return copy;
    }

    /** Says that the work is done, although its memory is kept. */
    public synchronized void endWork() {
      if (isWorking) {
        isWorking = false;
        countReservations(-1);
      }
    }

    @Override
    public void close() {
      endWork();
      release(left);
      left = 0;
    }
  }

  public MemoryBudget(long limit) {
    this(limit, new DirectBufferPool());
  }

  MemoryBudget(long limit, DirectBufferPool pool) {
    this.limit = limit;
    this.pool = pool;
  }

  public long limit() {
    return limit;
  }

  public synchronized boolean hasWaiters() {
    return waiters > 0;
  }

  /** Whether some work is under way that will give memory back. */
  public synchronized boolean hasReservations() {
    return reservations > 0;
  }

  public synchronized long used() {
    return used;
  }

  /**
   * Blocks until {@code bytes} fit. Work too large for the budget runs when half of it is free.
   *
   * @param reclaim drops something from a cache, and says whether there was anything
   */
  public Reservation reserve(long bytes, BooleanSupplier reclaim) {
    long deadline = System.nanoTime() + MAX_WAIT.toNanos();
    while (!tryCharge(bytes)) {
      if (!reclaim.getAsBoolean()) {
        awaitRelease(deadline);
      }
    }
    makeRoom();
    return new Reservation(bytes);
  }

  /** Reserves at once, even beyond the limit, for work that holds memory and must not wait. */
  public Reservation overdraw(long bytes) {
    charge(bytes);
    return new Reservation(bytes);
  }

  /** Makes a direct copy of {@code bytes} that counts until its last holder releases it. */
  public ByteBuf copyOf(ByteBuffer bytes) {
    return counted(bytes, 0);
  }

  @Override
  public void close() {
    pool.close();
  }

  private ByteBuf counted(ByteBuffer bytes, long alreadyCharged) {
    int size = bytes.remaining();
    ByteBuf copy = pool.copyOf(bytes, () -> release(size));
    charge(size - alreadyCharged);
    makeRoom();
    return copy;
  }

  private synchronized void countReservations(int change) {
    reservations += change;
  }

  private void makeRoom() {
    pool.shrinkTo(limit - used());
  }

  public synchronized void charge(long bytes) {
    used += bytes;
  }

  public synchronized void release(long bytes) {
    used -= bytes;
    notifyAll();
  }

  private synchronized boolean tryCharge(long bytes) {
    boolean fits = used + Math.min(bytes, limit / 2) <= limit;
    if (fits) {
      used += bytes;
    }
    return fits;
  }

  @SuppressWarnings("WaitNotInLoop") // The loop is in reserve, which must reclaim without the lock.
  private synchronized void awaitRelease(long deadline) {
    if (System.nanoTime() - deadline > 0) {
      throw new IllegalStateException(
          "all %d MiB for cold reads are in use. Raise replay.memory".formatted(limit >> 20));
    }
    int counted = deadline - System.nanoTime() < MAX_WAIT.minus(SHORT_WAIT).toNanos() ? 1 : 0;
    waiters += counted;
    try {
      wait(50);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("stopped while waiting for memory", e);
    } finally {
      waiters -= counted;
    }
  }
}
