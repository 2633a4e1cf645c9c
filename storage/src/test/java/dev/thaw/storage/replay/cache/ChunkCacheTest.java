package dev.thaw.storage.replay.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.settings.ReadOptions;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChunkCacheTest {
  private final MemoryBudget budget = new MemoryBudget(1 << 20);
  private final BlockingQueue<Runnable> aheadDecodings = new ArrayBlockingQueue<>(2);
  private long now;
  private int yields;
  private final ChunkCache cache =
      new ChunkCache(
          budget,
          Runnable::run,
          run -> aheadDecodings::add,
          new ReadAheadYield(() -> now, () -> yields++));

  /** Four chunks of one byte: their number. */
  private static final class Numbers implements SortedRun, SortedRun.Key {
    final List<String> fetches = new ArrayList<>();
    final List<String> recycled = new ArrayList<>();
    IntToLongFunction pageBytes = chunks -> chunks;

    @Override
    public SortedRun.Key key() {
      return this;
    }

    @Override
    public SortedRun readWith(ReadOptions options) {
      return this;
    }

    @Override
    public BatchStyle style() {
      return BatchStyle.PLAIN;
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
      return 1000;
    }

    @Override
    public Pages fetch(int from, int to) {
      fetches.add(from + ".." + to);
      return new Pages() {
        @Override
        public void decode(int first, int end, Consumer<ByteBuffer> sink) {
          IntStream.range(first, end)
              .forEach(chunk -> sink.accept(ByteBuffer.wrap(new byte[] {(byte) chunk})));
        }

        @Override
        public void recycle() {
          recycled.add(from + ".." + to);
        }
      };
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
    assertThatThrownBy(() -> cache.acquire(run, 0, 100)).isInstanceOf(ArithmeticException.class);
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

  @Test
  void pagesAreRecycledOnceAndOnlyWhenTheLastLoadIsDoneWithThem() {
    Numbers run = new Numbers();
    cache.prefetch(run, 0, 2, 100);
    cache.prefetch(run, 2, 2, 100);
    assertThat(run.fetches).containsExactly("0..4");

    Runnable first = aheadDecodings.remove();
    aheadDecodings.remove().run();
    assertThat(run.recycled).isEmpty();
    first.run();
    assertThat(run.recycled).containsExactly("0..4");
  }

  @Test
  void closingRecyclesNoPagesUnderALoad() {
    Numbers run = new Numbers();
    cache.prefetch(run, 0, 2, 100);

    cache.close();
    assertThat(run.recycled).isEmpty();
    aheadDecodings.remove().run();
  }

  @Test
  void aSeekDoesNotWaitBehindWhatIsReadAheadForOthers() {
    Numbers replayed = new Numbers();
    cache.prefetch(replayed, 0, 4, 0);
    CompletableFuture<ByteBuf> ahead = cache.acquire(replayed, 3, 0);

    Numbers sought = new Numbers();
    assertThat(read(sought, 2)).isEqualTo(2);
    assertThat(sought.recycled).containsExactly("2..3");
    assertThat(ahead).isNotDone();

    aheadDecodings.remove().run();
    assertThat(ahead).isCompleted();
    ahead.join().release();
  }

  @Test
  void readAheadThatFindsNoPlaceInTheQueueIsLoadedWhenItIsAskedFor() {
    Numbers run = new Numbers();
    cache.prefetch(new Numbers(), 0, 4, 0);
    cache.prefetch(new Numbers(), 0, 4, 0);
    cache.prefetch(run, 0, 4, 0);

    assertThat(read(run, 1)).isEqualTo(1);
    aheadDecodings.forEach(Runnable::run);
  }

  @Test
  void aLoadCountsItsWorkingMemoryOnlyWhileItIsDecoded() {
    Numbers run = new Numbers();
    cache.prefetch(run, 0, 4, 0);
    CompletableFuture<Long> whileDecoding =
        cache.acquire(run, 0, 100).thenAccept(ByteBuf::release).thenApply(done -> budget.used());

    assertThat(budget.used()).as("pages and results").isEqualTo(8);
    aheadDecodings.remove().run();
    assertThat(whileDecoding).isCompletedWithValue(1008L);
    assertThat(budget.used()).as("results").isEqualTo(4);
  }

  @Test
  void readAheadGivesUpItsCoreAroundEachChunkButASeekDoesNot() {
    assertThat(read(new Numbers(), 2)).isEqualTo(2);
    assertThat(yields).isZero();

    cache.prefetch(new Numbers(), 0, 4, 0);
    aheadDecodings.remove().run();
    assertThat(yields).isEqualTo(5);
  }

  @Test
  void readAheadThatKeptAReaderWaitingKeepsItsCoreForAWhile() {
    Numbers run = new Numbers();
    cache.prefetch(run, 0, 2, 0);
    cache.prefetch(run, 2, 2, 0);
    cache.acquire(run, 0, 100).thenAccept(ByteBuf::release);

    now += ReadAheadYield.HURRY.toNanos() - 1;
    aheadDecodings.remove().run();
    assertThat(yields).isZero();

    now++;
    aheadDecodings.remove().run();
    assertThat(yields).isEqualTo(3);
  }

  private int read(SortedRun run, int chunk) {
    CompletableFuture<ByteBuf> loaded = cache.acquire(run, chunk, chunk == 0 ? 100 : 0);
    assertThat(loaded).isCompleted();
    int number = loaded.join().getByte(0);
    loaded.join().release();
    return number;
  }
}
