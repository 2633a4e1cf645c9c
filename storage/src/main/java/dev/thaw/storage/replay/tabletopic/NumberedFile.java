package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.replay.tabletopic.sidecar.NumberSpan;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberWriter;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.digest.Digester;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.List;
import java.util.OptionalLong;

/**
 * A data file whose rows have numbers. The names of the components, with dashes, are the stored
 * format.
 *
 * @param id names the sidecars with its rows' digests and numbers. What they say never changes.
 * @param first the row at position p has the number {@code first + p}, or -1 if a sidecar has them
 * @param spans where the sidecar's numbers lie
 * @param deletes a digest of the names of the delete files that apply, or "" for none
 * @param deletedId names the sidecar with the rows that they delete, or is "" for no row
 */
public record NumberedFile(
    String location,
    long rows,
    String id,
    long first,
    List<NumberSpan> spans,
    String deletes,
    String deletedId) {

  static NumberedFile consecutive(IndexedFile file, long first, SidecarFolder sidecars) {
    return new NumberedFile(
            file.location(), file.file().recordCount(), sidecars.newId(), first, List.of(), "", "")
        .withDeletesOf(file, sidecars);
  }

  /** Finishes {@code numbers}, whose sidecar has this id. */
  static NumberedFile written(
      IndexedFile file, String id, NumberWriter numbers, SidecarFolder sidecars) {
    long rows = file.file().recordCount();
    OptionalLong first = numbers.finish(rows);
    List<NumberSpan> spans = first.isPresent() ? List.of() : numbers.spans();
    return new NumberedFile(
            file.location(), rows, id, first.orElse(LedgerEntry.NONE), spans, "", "")
        .withDeletesOf(file, sidecars);
  }

  boolean hasConsecutiveNumbers() {
    return first != LedgerEntry.NONE;
  }

  boolean hasDeletesOf(IndexedFile file) {
    return deletes.equals(deletesOf(file));
  }

  /** The sidecar of deleted rows gets a new name, and is yet to be written. */
  private NumberedFile withDeletesOf(IndexedFile file, SidecarFolder sidecars) {
    return withDeletesOf(file, file.deletes().isEmpty() ? "" : sidecars.newId());
  }

  NumberedFile withDeletesOf(IndexedFile file, String newDeletedId) {
    return new NumberedFile(location, rows, id, first, spans, deletesOf(file), newDeletedId);
  }

  private static String deletesOf(IndexedFile file) {
    if (file.deletes().isEmpty()) {
      return "";
    }
    Digester digester = new Digester();
    file.deletes().stream()
        .map(delete -> delete.location() + "#" + delete.contentOffset())
        .sorted()
        .forEach(digester::add);
    return "%016x".formatted(digester.finish().high());
  }
}
