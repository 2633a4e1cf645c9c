package dev.thaw.storage.table.generic;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.failure.UnreadableFileException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteIndexUtil;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.StructLikeSet;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;

/**
 * Loads delete files with the reader of data files, because Iceberg's own lacks some codecs. It
 * caches them briefly, because one can apply to many data files and row groups.
 */
record CachedDeletes(
    BiFunction<DeleteFile, Schema, CloseableIterable<Record>> rows, DeleteLoader vectors)
    implements DeleteLoader {
  private static final long MAX_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final long MAX_FILE_BYTES = MAX_BYTES / 4;

  private record Key(String location, Types.StructType columns) {}

  private record Loaded(Object deletes, long bytes) {}

  /** All tables share this cache, so it has one bound. A file never changes under its name. */
  private static final Cache<Key, Loaded> LOADED =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .<Key, Loaded>weigher((key, loaded) -> (int) loaded.bytes + 1024)
          .expireAfterAccess(Duration.ofMinutes(1))
          .build();

  @Override
  public StructLikeSet loadEqualityDeletes(Iterable<DeleteFile> files, Schema columns) {
    long rowBytes = columns.columns().stream().mapToLong(TypeUtil::estimateSize).sum();
    StructLikeSet all = StructLikeSet.create(columns.asStruct());
    loadEach(
            files,
            file -> cached(file, columns, file.recordCount() * rowBytes, () -> keys(file, columns)))
        .forEach(all::addAll);
    return all;
  }

  @Override
  public PositionDeleteIndex loadPositionDeletes(
      Iterable<DeleteFile> files, CharSequence dataFile) {
    return PositionDeleteIndexUtil.merge(loadEach(files, file -> positions(file, dataFile)));
  }

  private List<StructLike> keys(DeleteFile file, Schema columns) {
    InternalRecordWrapper wrapper = new InternalRecordWrapper(columns.asStruct());
    List<StructLike> keys = new ArrayList<>();
    try (CloseableIterable<Record> stored = rows.apply(file, columns)) {
      stored.forEach(row -> keys.add(wrapper.copyFor(row)));
    } catch (IOException e) {
      throw new UnreadableFileException(file.location(), e);
    }
    return keys;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A CharSequenceMap compares characters.
  private PositionDeleteIndex positions(DeleteFile file, CharSequence dataFile) {
    if (ContentFileUtil.isDV(file)) {
      try {
        return vectors.loadPositionDeletes(List.of(file), dataFile);
      } catch (RuntimeException e) {
        throw new UnreadableFileException(file.location(), e);
      }
    }
    Schema columns = DeleteSchemaUtil.pathPosSchema();
    // A bitmap takes about a byte for each position.
    long bytes = file.recordCount();
    if (bytes > MAX_FILE_BYTES) {
      return Deletes.toPositionIndex(dataFile, rows.apply(file, columns), file);
    }
    return cached(
            file, columns, bytes, () -> Deletes.toPositionIndexes(rows.apply(file, columns), file))
        .getOrDefault(dataFile, PositionDeleteIndex.empty());
  }

  private static <V> Collection<V> loadEach(
      Iterable<DeleteFile> files, Function<DeleteFile, V> load) {
    Collection<V> loaded = new ConcurrentLinkedQueue<>();
    Tasks.foreach(files)
        .executeWith(ThreadPools.getDeleteWorkerPool())
        .stopOnFailure()
        .run(file -> loaded.add(load.apply(file)));
    return loaded;
  }

  @SuppressWarnings("unchecked") // A location is always loaded as the same kind of deletes.
  private static <V> V cached(DeleteFile file, Schema columns, long bytes, Supplier<V> load) {
    if (bytes > MAX_FILE_BYTES) {
      return load.get();
    }
    Key key = new Key(file.location(), columns.asStruct());
    return (V) requireNonNull(LOADED.get(key, same -> new Loaded(load.get(), bytes))).deletes;
  }
}
