package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.replay.tabletopic.RowStore.KnownRow;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The rows that commits took out of their files, whose numbers go to equal rows in the new files.
 * Each number goes to one row, so identical rows keep their count. The rows need not fit in the
 * heap. For one thread.
 */
final class RemovedRows implements AutoCloseable {
  // Each copy of a row has an entry with its number. The first copy's also counts them all.
  private static final int NUMBER = 0;
  private static final int COPIES = 1;
  private static final int TAKEN = 2;

  private final DigestMap rows = new DigestMap(3);

  /** The shape that matched last comes first, since neighbouring rows mostly share theirs. */
  private final List<Integer> shapes = new ArrayList<>();

  boolean isEmpty() {
    return rows.size() == 0;
  }

  void add(KnownRow row) {
    if (!shapes.contains(row.shape())) {
      shapes.add(row.shape());
    }
    long first = rows.add(key(row.digest(), row.shape(), 0));
    long copy = rows.get(first, COPIES);
    rows.set(first, COPIES, copy + 1);
    rows.set(rows.add(key(row.digest(), row.shape(), copy)), NUMBER, row.number());
  }

  /** Takes out a row whose record this one would make, and which this one has nothing more than. */
  Optional<KnownRow> take(ShapedRows.Row row) {
    for (int i = 0; i < shapes.size(); i++) {
      int shape = shapes.get(i);
      Optional<KnownRow> found =
          row.fits(shape) ? take(row.digest(shape), shape) : Optional.empty();
      if (found.isPresent()) {
        shapes.add(0, shapes.remove(i));
        return found;
      }
    }
    return Optional.empty();
  }

  @Override
  public void close() {
    rows.close();
  }

  private Optional<KnownRow> take(Digest digest, int shape) {
    long first = rows.find(key(digest, shape, 0));
    if (first == DigestMap.ABSENT || rows.get(first, TAKEN) == rows.get(first, COPIES)) {
      return Optional.empty();
    }
    long copy = rows.get(first, TAKEN);
    rows.set(first, TAKEN, copy + 1);
    long number = rows.get(rows.find(key(digest, shape, copy)), NUMBER);
    return Optional.of(new KnownRow(number, shape, digest));
  }

  /** Digests are random, so one that is moved a little meets no other. */
  private static Digest key(Digest digest, int shape, long copy) {
    return new Digest(digest.high() + copy, digest.low() + shape);
  }
}
