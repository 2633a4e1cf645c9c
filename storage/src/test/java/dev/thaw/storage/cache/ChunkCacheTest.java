package dev.thaw.storage.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.memory.MemoryBudget;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChunkCacheTest {
  private final MemoryBudget budget = new MemoryBudget(1 << 20);
  private final ChunkCache cache = new ChunkCache(budget, Runnable::run);

  /** Four chunks of one byte: their number. */
  private static final class Numbers implements Run {
    final List<String> fetches = new ArrayList<>();
    IntToLongFunction pageBytes = chunks -> chunks;

    @Override
    public Object key() {
      return this;
    }

    @Override
    public int chunks() {
      return 4;
    }

    @Override
    public long bytes(int chunk) {
      return 1;
    }

    @Override
    public long pageBytes(int from, int to) {
      return pageBytes.applyAsLong(to - from);
    }

    @Override
    public long workingBytes(int from, int to) {
      return 0;
    }

    @Override
    public Pages fetch(int from, int to) {
      fetches.add(from + ".." + to);
      return (first, end, sink) ->
          IntStream.range(first, end)
              .forEach(chunk -> sink.accept(ByteBuffer.wrap(new byte[] {(byte) chunk})));
    }
  }

  @AfterEach
  void everyByteIsGivenBack() {
    cache.close();
    assertThat(budget.used()).isZero();
  }

  @Test
  void aLoadThatCouldNotEvenStartLeavesNobodyWaitingForIt() {
    Numbers run = new Numbers();
    run.pageBytes =
        chunks -> {
          throw new ArithmeticException();
        };
    assertThatThrownBy(() -> cache.acquire(run, 0)).isInstanceOf(ArithmeticException.class);
    assertThatThrownBy(() -> cache.prefetch(run, 1, 2, 100))
        .isInstanceOf(ArithmeticException.class);

    run.pageBytes = chunks -> chunks;
    assertThat(IntStream.range(0, 4).map(chunk -> read(run, chunk))).containsExactly(0, 1, 2, 3);
    assertThat(run.fetches).containsExactly("0..4");
  }

  @Test
  void pagesThatCountForNothingAreNotKeptSinceNoLimitWouldBoundThem() {
    Numbers run = new Numbers();
    run.pageBytes = chunks -> 0;

    assertThat(read(run, 0)).isZero();
    assertThat(run.fetches).containsExactly("0..1");
  }

  private int read(Run run, int chunk) {
    CompletableFuture<ByteBuf> loaded = cache.acquire(run, chunk);
    assertThat(loaded).isCompleted();
    int number = loaded.join().getByte(0);
    loaded.join().release();
    return number;
  }
}
