package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import dev.thaw.storage.table.layout.ThawLayout;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;

/** The changes that become latest rows, and the copying of their records. For one thread. */
final class NewRows implements AutoCloseable {
  private final ChangeSource source;
  private final NewestChanges changes;
  private final UnavailableColumns unavailable;
  private final ValueDonors donors;
  private final DonatedValues values;
  private final RowPlaces whole = new RowPlaces();
  private final RowPlaces partial = new RowPlaces();

  /** From a record's place to its change's number among {@link #changes}. */
  private final DigestMap byPlace = new DigestMap(1);

  NewRows(
      ChangeSource source,
      NewestChanges changes,
      UnavailableColumns unavailable,
      ValueDonors donors) {
    this.source = source;
    this.changes = changes;
    this.unavailable = unavailable;
    this.donors = donors;
    this.values = new DonatedValues(unavailable);
    byPlace.reserve(changes.keys());
  }

  void add(Change change, long number) {
    byPlace.set(byPlace.add(new Digest(change.place(), 1)), 0, number);
    if (change.unavailable() == 0) {
      whole.add(change.place());
    } else {
      partial.add(change.place());
      donors.want(change);
    }
  }

  /** Whether the donors must be found before the rows are written. */
  boolean lackValues() {
    return !partial.byFile().isEmpty();
  }

  void write(LatestWriter out, Table latest, RowLocator index, Runnable checkStop) {
    RowCopy rows = RowCopy.ofArchive(source, out.batch);
    whole
        .byFile()
        .forEach(
            (number, positions) -> {
              checkStop.run();
              rows.copy(source.files().get(number), positions, at -> endRow(out, at(number, at)));
            });
    if (!lackValues()) {
      return;
    }
    partial.byFile().forEach((number, all) -> all.forEach((int at) -> needValues(at(number, at))));
    values.read(source, latest, index);
    partial
        .byFile()
        .forEach(
            (number, positions) -> {
              checkStop.run();
              rows.read(
                  source.files().get(number),
                  positions,
                  (row, at) -> {
                    rows.add(filled(row, at(number, at)));
                    endRow(out, at(number, at));
                  });
            });
  }

  @Override
  public void close() {
    byPlace.close();
    values.close();
  }

  private Change at(int file, int position) {
    return changes.get(
        byPlace.get(byPlace.find(new Digest(RowPlaces.place(file, position), 1)), 0));
  }

  private void needValues(Change change) {
    for (int column : UnavailableColumns.bits(change.unavailable()).toArray()) {
      ValueDonors.Donor donor = donors.donor(change.place(), column);
      if (donor != null) {
        values.need(donor, column);
      }
    }
  }

  /** A value that no earlier row has stays null, and {@code kafka_error} goes on saying so. */
  private Record filled(Record row, Change change) {
    long filled = 0;
    for (int column : UnavailableColumns.bits(change.unavailable()).toArray()) {
      ValueDonors.Donor donor = donors.donor(change.place(), column);
      if (donor != null && values.fill(row, donor, column)) {
        filled |= 1L << column;
      }
    }
    String error = (String) row.getField(ThawLayout.ERROR);
    row.setField(ThawLayout.ERROR, unavailable.without(error, filled));
    return row;
  }

  private static void endRow(LatestWriter out, Change change) {
    LeafValues[] leaves = out.batch.leaves();
    leaves[leaves.length - 2].add(0, change.order().time());
    leaves[leaves.length - 1].addBuffer(0, requireNonNull(change.key()).bytes());
    out.endRow();
  }
}
