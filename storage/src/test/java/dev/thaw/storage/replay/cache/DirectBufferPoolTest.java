package dev.thaw.storage.replay.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.CompositeByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DirectBufferPoolTest {
  private final DirectBufferPool pool = new DirectBufferPool();
  private final Random random = new Random(3);
  private final AtomicInteger freed = new AtomicInteger();

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Held(byte[] bytes, ByteBuf copy) {
    void checkAndRelease() {
      assertThat(ByteBufUtil.getBytes(copy)).isEqualTo(bytes);
      copy.release();
    }
  }

  @AfterEach
  void giveTheBuffersBack() {
    pool.shrinkTo(0);
  }

  @Test
  void closingFreesSpareBuffersAndThoseReleasedLater() {
    Held late = copy(DirectBufferPool.BYTES);
    copy(DirectBufferPool.BYTES).checkAndRelease();

    pool.close();
    late.checkAndRelease();

    assertThat(pool.spareBytes()).isZero();
  }

  @Test
  void aCopyKeepsItsBytesWhileOthersComeAndGo() {
    List<Held> held = new ArrayList<>();
    for (int step = 0; step < 300; step++) {
      held.add(
          copy(Math.max(0, random.nextInt(4) * DirectBufferPool.BYTES + random.nextInt(3) - 1)));
      if (held.size() > 8) {
        held.remove(random.nextInt(held.size())).checkAndRelease();
      }
    }
    held.forEach(Held::checkAndRelease);

    assertThat(freed).hasValue(300);
    assertThat(pool.spareBytes()).isBetween(1L, 9L * 3 * DirectBufferPool.BYTES);
  }

  @Test
  void tilesAreUsedAgainOnlyWhenTheLastSliceIsReleased() {
    Held whole = copy(3 * DirectBufferPool.BYTES + 5);
    Held slice = new Held(Arrays.copyOf(whole.bytes, 10), whole.copy.retainedSlice(0, 10));
    whole.checkAndRelease();
    assertThat(pool.spareBytes()).isZero();

    slice.checkAndRelease();
    assertThat(pool.spareBytes()).isEqualTo(3 * DirectBufferPool.BYTES);
    Held next = copy(2 * DirectBufferPool.BYTES);
    assertThat(pool.spareBytes()).isEqualTo(DirectBufferPool.BYTES);
    next.checkAndRelease();
  }

  @Test
  void aPieceThatOutlivesItsCopyIsNotOverwritten() {
    Held whole = copy(2 * DirectBufferPool.BYTES);
    Held piece =
        new Held(
            Arrays.copyOf(whole.bytes, DirectBufferPool.BYTES),
            ((CompositeByteBuf) whole.copy).component(0).retain());
    whole.checkAndRelease();

    copy(2 * DirectBufferPool.BYTES).checkAndRelease();
    piece.checkAndRelease();
  }

  @Test
  void spareTilesGiveWayToWhatTheBudgetCounts() {
    MemoryBudget budget = new MemoryBudget(10L * DirectBufferPool.BYTES, pool);
    budget.copyOf(ByteBuffer.allocate(10 * DirectBufferPool.BYTES)).release();
    List<ByteBuf> small = new ArrayList<>();
    while (budget.used() < 8L * DirectBufferPool.BYTES) {
      small.add(budget.copyOf(ByteBuffer.allocate(DirectBufferPool.BYTES / 2)));
    }

    assertThat(pool.spareBytes()).isEqualTo(2L * DirectBufferPool.BYTES);
    try (MemoryBudget.Reservation sort = budget.reserve(DirectBufferPool.BYTES, () -> false)) {
      assertThat(pool.spareBytes()).isEqualTo(DirectBufferPool.BYTES);
    }
    small.forEach(ByteBuf::release);
  }

  private Held copy(int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return new Held(bytes, pool.copyOf(ByteBuffer.wrap(bytes), freed::incrementAndGet));
  }
}
