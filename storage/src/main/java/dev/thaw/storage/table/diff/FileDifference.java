package dev.thaw.storage.table.diff;

import dev.thaw.storage.table.index.IndexedFile;
import java.util.List;
import java.util.stream.Stream;

/**
 * The data files that differ between two snapshots, each with the delete files that apply to it.
 * All other files give both snapshots the same rows. The files have no statistics.
 *
 * @param removed the files that only the first snapshot has
 * @param added the files that only the second has
 * @param withOtherDeletes the files that both have, but maybe not with the same rows
 */
public record FileDifference(
    List<IndexedFile> removed, List<IndexedFile> added, List<Versions> withOtherDeletes) {
  /** One data file, with the deletes of each snapshot. */
  public record Versions(IndexedFile before, IndexedFile after) {}

  /** Lists the files as the first snapshot has them. */
  public List<IndexedFile> before() {
    return Stream.concat(removed.stream(), withOtherDeletes.stream().map(Versions::before))
        .toList();
  }

  /** Lists the files as the second snapshot has them. */
  public List<IndexedFile> after() {
    return Stream.concat(added.stream(), withOtherDeletes.stream().map(Versions::after)).toList();
  }
}
