package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.storage.latest.ValueDonors.Donor;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import dev.thaw.storage.table.digest.TemporaryFiles;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.IcebergDecoder;
import org.apache.iceberg.data.avro.IcebergEncoder;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The values that earlier rows give to changes that lack them. They are large, and the donors come
 * in another order than the changes, so they wait in a temporary file. For one thread.
 */
final class DonatedValues implements AutoCloseable {
  private static final int START = 0;
  private static final int LENGTH = 1;

  private record Codec(
      Schema schema, IcebergEncoder<Record> encoder, IcebergDecoder<Record> decoder) {
    Codec(Schema schema) {
      this(schema, new IcebergEncoder<>(schema), new IcebergDecoder<>(schema));
    }
  }

  private final UnavailableColumns unavailable;
  private final DigestMap cells = new DigestMap(2);
  private final RowPlaces archivedDonors = new RowPlaces();
  private final RowPlaces latestDonors = new RowPlaces();
  private final Map<Integer, Codec> codecs = new TreeMap<>();
  private @Nullable FileChannel file;

  DonatedValues(UnavailableColumns unavailable) {
    this.unavailable = unavailable;
  }

  void need(Donor donor, int column) {
    cells.add(cell(donor, column));
    (donor.isLatestRow() ? latestDonors : archivedDonors).add(donor.place());
    codecs.computeIfAbsent(column, bit -> new Codec(new Schema(unavailable.column(bit))));
  }

  /** Reads all the values that are needed, with one pass over each file that has some. */
  void read(ChangeSource source, Table latest, RowLocator index) {
    Schema schema = source.columns().schema();
    List<NestedField> columns = new ArrayList<>();
    codecs.keySet().forEach(bit -> columns.add(unavailable.column(bit)));
    columns.add(schema.findField(ThawLayout.ERROR));
    ColumnBatch shape = new ColumnBatch(new Schema(columns));
    read(RowCopy.ofArchive(source, shape), archivedDonors, source.files()::get, false);
    read(RowCopy.ofOwn(latest, schema, shape), latestDonors, n -> index.file(n).file(), true);
  }

  /** Sets the column of a latest row. Returns false if the donor's value is not known after all. */
  boolean fill(Record row, Donor donor, int column) {
    long slot = cells.find(cell(donor, column));
    ByteBuffer bytes = ByteBuffer.allocate((int) cells.get(slot, LENGTH));
    if (!bytes.hasRemaining()) {
      return false;
    }
    try {
      Utils.readFullyOrFail(file(), bytes, cells.get(slot, START), "a kept value");
      Record value = requireNonNull(codecs.get(column)).decoder.decode(bytes.flip());
      row.setField(unavailable.column(column).name(), value.get(0));
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read a temporary file", e);
    }
  }

  @Override
  public void close() {
    cells.close();
    Utils.closeQuietly(file, "a temporary file");
  }

  private void read(
      RowCopy rows, RowPlaces donors, IntFunction<IndexedFile> files, boolean areLatestRows) {
    donors
        .byFile()
        .forEach(
            (number, positions) ->
                rows.read(
                    files.apply(number),
                    positions,
                    (row, at) -> keep(row, new Donor(RowPlaces.place(number, at), areLatestRows))));
  }

  private void keep(Record row, Donor donor) {
    for (Map.Entry<Integer, Codec> column : codecs.entrySet()) {
      long slot = cells.find(cell(donor, column.getKey()));
      Object value = row.getField(unavailable.column(column.getKey()).name());
      // Debezium always sends a null, so a null here is a value that could not be decoded.
      if (slot != DigestMap.ABSENT && value != null) {
        Record single = GenericRecord.create(column.getValue().schema);
        single.set(0, value);
        try {
          ByteBuffer bytes = column.getValue().encoder.encode(single);
          cells.set(slot, START, file().position());
          cells.set(slot, LENGTH, bytes.remaining());
          Utils.writeFully(file(), bytes);
        } catch (IOException e) {
          throw new UncheckedIOException("cannot write a temporary file", e);
        }
      }
    }
  }

  private FileChannel file() throws IOException {
    if (file == null) {
      file = TemporaryFiles.open(".values");
    }
    return file;
  }

  private static Digest cell(Donor donor, int column) {
    return new Digest(donor.place(), donor.isLatestRow() ? -1L - column : 1L + column);
  }
}
