package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The data files of a table of latest rows, each with its dead rows. It follows the table, and
 * reads only the delete files that are new. A file keeps its number, which no other ever gets.
 */
public final class LiveFiles {
  /** A data file, and the positions that its delete files name. */
  public record LiveFile(int number, IndexedFile file, RoaringBitmap dead) {
    public long rows() {
      return file.file().recordCount();
    }

    public long liveRows() {
      return rows() - dead.getLongCardinality();
    }

    public RoaringBitmap live() {
      return RoaringBitmap.flip(dead, 0L, rows());
    }
  }

  private final Map<Integer, LiveFile> byNumber = new HashMap<>();
  private FileIndex index = FileIndex.EMPTY;
  private @Nullable Long followed;
  private int nextNumber;

  /** Takes in the table's current snapshot. After a failure, the instance is of no use. */
  public void follow(Table table) {
    Map<String, LiveFile> known = new HashMap<>();
    byNumber.values().forEach(old -> known.put(old.file.location(), old));
    // Only a rollback revives rows. Without one, the dead rows that are known stay dead.
    boolean onlyDie = SnapshotUtil.currentAncestorIds(table).contains(followed);
    followed = table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
    index = index.updated(table, TableLayout.NONE);
    GenericReader reader = new GenericReader(table);
    byNumber.clear();
    for (IndexedFile file : index.all()) {
      LiveFile old = known.get(file.location());
      Set<String> read = old != null && onlyDie ? locations(old.file.deletes()) : Set.of();
      List<DeleteFile> unread =
          file.deletes().stream().filter(delete -> !read.contains(delete.location())).toList();
      RoaringBitmap dead =
          reader.deletedRows(file.withDeletes(unread), new Range(0, file.file().recordCount()));
      if (old != null && onlyDie) {
        dead.or(old.dead);
      }
      int number = old != null && dead.contains(old.dead) ? old.number : nextNumber++;
      byNumber.put(number, new LiveFile(number, file, dead));
    }
  }

  public Collection<LiveFile> all() {
    return byNumber.values();
  }

  public long liveRows() {
    return all().stream().mapToLong(LiveFile::liveRows).sum();
  }

  LiveFile get(int number) {
    return requireNonNull(byNumber.get(number));
  }

  boolean isLive(long place) {
    LiveFile file = byNumber.get(RowPlaces.file(place));
    return file != null && !file.dead.contains(RowPlaces.position(place));
  }

  private static Set<String> locations(List<DeleteFile> deletes) {
    return deletes.stream().map(DeleteFile::location).collect(toSet());
  }
}
