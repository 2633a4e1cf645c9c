package dev.thaw.storage.replay.filter;

import dev.thaw.storage.table.parquet.SearchedFile;
import dev.thaw.storage.threads.LoadOnceCache;
import java.time.Duration;
import org.roaringbitmap.RoaringBitmap;

/** What searches keep of manifests and footers, for all filters together. It is thread-safe. */
public final class SearchCaches {
  private static final Duration MAX_AGE = Duration.ofMinutes(5);

  record Key(BoundFilter filter, String location) {}

  /** For a manifest, the positions of the files that cannot match. */
  final LoadOnceCache<Key, RoaringBitmap> ruledOut;

  final LoadOnceCache<Key, SearchedFile> footers;

  public SearchCaches(long maxBytes) {
    this.ruledOut =
        new LoadOnceCache<>(maxBytes / 4, files -> 512 + files.getLongSizeInBytes(), MAX_AGE);
    this.footers = new LoadOnceCache<>(maxBytes * 3 / 4, SearchedFile::heapBytes, MAX_AGE);
  }
}
