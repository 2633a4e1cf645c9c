package dev.thaw.storage.table.write;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.parquet.RowGroupLeaves;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.FileIO;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Copies some rows and columns of one of Thaw's own files to a batch, without making objects of
 * them. It reads only those columns, and only of the row groups that have one of the rows.
 */
public final class PickedLeaves {
  /**
   * How the batch's fields relate to the file's.
   *
   * @param stored the schema of the file's table
   * @param idShift a field's id in the batch, less its id in the file. The caller fills the fields
   *     whose ids are not above this
   * @param lifted the batch's fields that the file has inside one more optional struct
   */
  public record Mapping(Schema stored, int idShift, Set<Integer> lifted) {}

  private PickedLeaves() {}

  /**
   * Calls {@code endRow} with each row's position, once the batch has the row. Returns false, and
   * has then copied nothing, if the file takes the generic reader.
   */
  public static boolean tryCopy(
      FileIO io,
      DataFile file,
      RoaringBitmap positions,
      Mapping mapping,
      ColumnBatch batch,
      IntConsumer endRow) {
    List<RowGroupLeaves> groups =
        file.format() == FileFormat.PARQUET ? RowGroupLeaves.of(io, file) : List.of();
    if (groups.isEmpty()
        || !groups.stream().allMatch(group -> group.isWrittenByThaw() && group.isDecodable())) {
      return false;
    }
    Set<Integer> wanted =
        Arrays.stream(batch.leaves()).map(leaf -> leaf.fieldId - mapping.idShift).collect(toSet());
    // A leaf that was dropped matters, and one that the batch merely leaves out does not.
    Set<Integer> given =
        Stream.concat(
                groups.get(0).fieldIds().stream()
                    .filter(id -> wanted.contains(id) || mapping.stored.findField(id) == null),
                wanted.stream().filter(id -> id <= 0))
            .map(id -> id + mapping.idShift)
            .collect(toSet());
    List<MissingLeaf> missing = MissingLeaf.of(batch, given).orElse(null);
    if (missing == null) {
      return false;
    }
    PeekableIntIterator rows = positions.getIntIterator();
    long first = 0;
    for (RowGroupLeaves group : groups) {
      long end = first + group.rows();
      if (rows.hasNext() && rows.peekNext() < end) {
        try (group) {
          group.keepOnly(wanted);
          List<LeafMover> movers = movers(group, mapping, batch);
          // All groups have the file's schema, so only the first that is read can fail this.
          if (!movers.stream().allMatch(LeafMover::isExact)) {
            return false;
          }
          move(movers, missing, rows, new Range(first, end), endRow);
        }
      }
      first = end;
    }
    return true;
  }

  private static List<LeafMover> movers(RowGroupLeaves group, Mapping mapping, ColumnBatch batch) {
    List<LeafMover> movers = new ArrayList<>();
    for (LeafValues leaf : batch.leaves()) {
      LeafCursor cursor = group.cursor(leaf.fieldId - mapping.idShift);
      if (cursor != null) {
        movers.add(
            new LeafMover(cursor, leaf, false, mapping.lifted.contains(leaf.fieldId) ? 1 : 0));
      }
    }
    return movers;
  }

  private static void move(
      List<LeafMover> movers,
      List<MissingLeaf> missing,
      PeekableIntIterator rows,
      Range group,
      IntConsumer endRow) {
    long next = group.from();
    while (rows.hasNext() && rows.peekNext() < group.to()) {
      int position = rows.next();
      for (LeafMover mover : movers) {
        mover.skipRows(position - next);
        mover.moveRow();
      }
      for (MissingLeaf leaf : missing) {
        leaf.addRow();
      }
      endRow.accept(position);
      next = position + 1L;
    }
  }
}
