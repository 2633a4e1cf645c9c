package dev.thaw.storage.generic;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.io.InputFile;

/** Keeps delete files for a moment, since one can apply to many data files and row groups. */
final class CachedDeletes extends BaseDeleteLoader {
  private static final long MAX_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

  private record Loaded(Object deletes, long bytes) {}

  /** One for all tables, so that it has one bound. A file never changes under its name. */
  private static final Cache<String, Loaded> LOADED =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .<String, Loaded>weigher((location, loaded) -> (int) loaded.bytes + 1024)
          .expireAfterAccess(Duration.ofMinutes(1))
          .build();

  CachedDeletes(Function<DeleteFile, InputFile> open) {
    super(open);
  }

  @Override
  protected boolean canCache(long bytes) {
    return bytes <= MAX_BYTES / 4;
  }

  @Override
  @SuppressWarnings("unchecked") // A location is always loaded as the same kind of deletes.
  protected <V> V getOrLoad(String location, Supplier<V> load, long bytes) {
    return (V) requireNonNull(LOADED.get(location, same -> new Loaded(load.get(), bytes))).deletes;
  }
}
