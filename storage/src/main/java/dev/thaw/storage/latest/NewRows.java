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
  private static final int KEY_HIGH = 0;
  private static final int KEY_LOW = 1;
  private static final int TIME = 2;
  private static final int UNAVAILABLE = 3;

  private final ChangeSource source;
  private final UnavailableColumns unavailable;
  private final ValueDonors donors;
  private final DonatedValues values;
  private final RowPlaces whole = new RowPlaces();
  private final RowPlaces partial = new RowPlaces();

  /** From a record's place to what its row needs beside the record. */
  private final DigestMap byPlace = new DigestMap(UNAVAILABLE + 1);

  NewRows(ChangeSource source, long expected, UnavailableColumns unavailable, ValueDonors donors) {
    this.source = source;

    this.unavailable = unavailable;
    this.donors = donors;
    this.values = new DonatedValues(unavailable);
    byPlace.reserve(expected);
  }

  void add(Change change) {
    Digest key = requireNonNull(change.key());
    long slot = byPlace.add(new Digest(change.place(), 1));
    byPlace.set(slot, KEY_HIGH, key.high());
    byPlace.set(slot, KEY_LOW, key.low());
    byPlace.set(slot, TIME, change.order().time());
    byPlace.set(slot, UNAVAILABLE, change.unavailable());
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
              rows.copy(
                  source.files().get(number),
                  positions,
                  at -> endRow(out, RowPlaces.place(number, at)));
            });
    if (!lackValues()) {
      return;
    }
    partial
        .byFile()
        .forEach((number, all) -> all.forEach((int at) -> needValues(RowPlaces.place(number, at))));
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
                    rows.add(filled(row, RowPlaces.place(number, at)));
                    endRow(out, RowPlaces.place(number, at));
                  });
            });
  }

  @Override
  public void close() {
    byPlace.close();
    values.close();
  }

  private long slotOf(long place) {
    return byPlace.find(new Digest(place, 1));
  }

  private int[] lacking(long place) {
    return UnavailableColumns.bits(byPlace.get(slotOf(place), UNAVAILABLE)).toArray();
  }

  private void needValues(long place) {
    for (int column : lacking(place)) {
      ValueDonors.Donor donor = donors.donor(place, column);
      if (donor != null) {
        values.need(donor, column);
      }
    }
  }

  /** A value that no earlier row has stays null, and {@code kafka_error} goes on saying so. */
  private Record filled(Record row, long place) {
    long filled = 0;
    for (int column : lacking(place)) {
      ValueDonors.Donor donor = donors.donor(place, column);
      if (donor != null && values.fill(row, donor, column)) {
        filled |= 1L << column;
      }
    }
    String error = (String) row.getField(ThawLayout.ERROR);
    row.setField(ThawLayout.ERROR, unavailable.without(error, filled));
    return row;
  }

  private void endRow(LatestWriter out, long place) {
    long slot = slotOf(place);
    LeafValues[] leaves = out.batch.leaves();
    leaves[leaves.length - 2].add(0, byPlace.get(slot, TIME));
    leaves[leaves.length - 1].addBuffer(
        0, new Digest(byPlace.get(slot, KEY_HIGH), byPlace.get(slot, KEY_LOW)).bytes());
    out.endRow();
  }
}
