package dev.thaw.storage.threads;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * A cache, bounded by weight, whose callers block. The first to miss a key loads it and the others
 * wait, and no lock is held meanwhile, so one slow read of storage holds up no other key. A failure
 * is not cached.
 */
public final class LoadOnceCache<K, V> {
  private final Cache<K, V> loaded;
  private final Map<K, CompletableFuture<V>> loading = new ConcurrentHashMap<>();

  /** A value that weighs more than half of {@code maxBytes} counts as half, so that it can stay. */
  public LoadOnceCache(long maxBytes, ToLongFunction<V> heapBytes, Duration maxAge) {
    long heaviest = Math.min(maxBytes / 2, Integer.MAX_VALUE);
    this.loaded =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .<K, V>weigher((key, value) -> (int) Math.min(heapBytes.applyAsLong(value), heaviest))
            .expireAfterWrite(maxAge)
            .build();
  }

  public V get(K key, Supplier<V> load) {
    V known = loaded.getIfPresent(key);
    if (known != null) {
      return known;
    }
    CompletableFuture<V> mine = new CompletableFuture<>();
    CompletableFuture<V> earlier = loading.putIfAbsent(key, mine);
    if (earlier != null) {
      return earlier.join();
    }
    try {
      V value = loaded.getIfPresent(key);
      if (value == null) {
        value = load.get();
        loaded.put(key, value);
      }
      mine.complete(value);
      return value;
    } catch (Throwable e) {
      mine.completeExceptionally(e);
      throw e;
    } finally {
      loading.remove(key);
    }
  }

  /** Also call this when a value has grown. */
  public void put(K key, V value) {
    loaded.put(key, value);
  }
}
