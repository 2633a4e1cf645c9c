package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.threads.LoadOnceCache;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Gives readers the numbers of a {@link FileParts part}'s rows, as one entry of the ledger has
 * them. It is thread-safe, and blocks.
 */
final class NumberedFiles {
  private record Rows(String id, ColumnBounds span, Range positions) {}

  /** Each of a topic's partitions asks the same, and all topics share this bound. */
  private static final LoadOnceCache<Rows, Optional<ColumnBounds>> BOUNDS =
      new LoadOnceCache<>(4 << 20, bounds -> 300, Duration.ofMinutes(10));

  private final RowStore rows;
  private final SidecarKeeper keeper;
  private final Map<String, NumberedFile> byLocation = new HashMap<>();

  NumberedFiles(RowStore rows, SidecarKeeper keeper) {
    this.rows = rows;
    this.keeper = keeper;
    rows.entry().files().forEach(file -> byLocation.put(file.location(), file));
  }

  /** The ledger never changes what it says under an id. */
  String id(IndexedFile part) {
    return numbered(part).id();
  }

  /** Bounds the numbers that the part has at these positions, if it has any. */
  Optional<ColumnBounds> bounds(IndexedFile part, Range positions) {
    return BOUNDS.get(
        new Rows(id(part), part.offsets(), positions),
        () -> {
          try (NumberReader numbers = rows.numbers(numbered(part))) {
            return numbers.bounds(positions, part.offsets());
          }
        });
  }

  /** First stores the file's sidecars, so that no row which a consumer has had can come again. */
  NumberReader open(IndexedFile part) {
    keeper.require(rows, numbered(part), part);
    return rows.numbers(numbered(part));
  }

  private NumberedFile numbered(IndexedFile part) {
    return requireNonNull(byLocation.get(part.location()));
  }
}
