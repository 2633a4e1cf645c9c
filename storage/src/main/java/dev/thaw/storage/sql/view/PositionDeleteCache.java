package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.FileRepeats;
import dev.thaw.storage.table.write.PositionDeleteFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.TypeUtil;
import org.roaringbitmap.BitSetUtil;

/** Writes and caches position deletes, which let a view use part of a file. Not thread-safe. */
final class PositionDeleteCache {
  /** Has everything that decides which rows are hidden. */
  private sealed interface Key {}

  private record OffsetsKey(String file, List<Range> hidden) implements Key {}

  private record SurplusKey(List<String> fileVersion, FileRepeats repeats, boolean replacesEntries)
      implements Key {}

  /** The rows of a file that are to be hidden, and those that the table has deleted. */
  private record Positions(BitSet hidden, BitSet deleted) {}

  private final ScratchFolder scratch;
  private final Table shadow;
  private final Map<Key, HiddenRows> cached = new HashMap<>();
  private final Set<Key> used = new HashSet<>();

  PositionDeleteCache(ScratchFolder scratch, Table shadow) {
    this.scratch = scratch;
    this.shadow = shadow;
  }

  HiddenRows hidingOffsets(DataFile file, int column, List<Range> hidden) {
    return hidden.isEmpty()
        ? HiddenRows.NONE
        : of(file, new OffsetsKey(file.location(), hidden), () -> find(file, column, hidden));
  }

  HiddenRows hiding(SurplusRows surplus, TableLayout layout) {
    DataFile file = surplus.file().newest().file();
    Key key =
        new SurplusKey(surplus.file().version(), surplus.repeats(), surplus.replacesEntries());
    return of(file, key, () -> find(surplus, layout.positionsOnly()));
  }

  /** Forgets the deletes that were not asked for since the last call. */
  void forgetUnused() {
    cached.keySet().retainAll(used);
    used.clear();
  }

  private HiddenRows of(DataFile file, Key key, Supplier<BitSet> find) {

    used.add(key);
    HiddenRows result = cached.get(key);
    if (result == null
        || !scratch.isReusable(scratch.firstExpiry(result.deletes().stream().toList()))) {
      BitSet positions = find.get();
      int rows = positions.cardinality();
      boolean some = rows > 0 && rows != file.recordCount();
      result = new HiddenRows(rows, some ? Optional.of(write(file, positions)) : Optional.empty());
      cached.put(key, result);
    }
    return result;
  }

  private BitSet find(DataFile file, int offsetColumn, List<Range> hidden) {
    Schema columns = TypeUtil.select(shadow.schema(), Set.of(offsetColumn));
    FieldAccessor offsets = FieldAccessor.of(columns, offsetColumn);
    Predicate<Record> hides =
        row -> hidden.stream().anyMatch(range -> range.contains(offsets.number(row)));
    return read(IndexedFile.of(file), columns, hides).hidden;
  }

  private BitSet find(SurplusRows surplus, TableLayout layout) {
    IndexedFile file = surplus.file().newest();
    Schema columns = layout.project(shadow.schema());
    Positions rows = read(file, columns, surplus.matcher(columns, layout));
    boolean leavesNone =
        rows.hidden.cardinality() + rows.deleted.cardinality() == file.file().recordCount();
    // Include the rows that the table has deleted where its own deletes stop applying: they do not
    // apply to a new manifest entry, and a deletion vector replaces them.
    if (surplus.replacesEntries()
        || (!rows.hidden.isEmpty() && (leavesNone || TableUtil.formatVersion(shadow) >= 3))) {
      rows.hidden.or(rows.deleted);
    }
    return rows.hidden;
  }

  private Positions read(IndexedFile file, Schema columns, Predicate<Record> hides) {
    Schema projection = TypeUtil.join(columns, new Schema(MetadataColumns.ROW_POSITION));
    FieldAccessor positions = FieldAccessor.of(projection, MetadataColumns.ROW_POSITION.fieldId());
    Positions rows = new Positions(new BitSet(), new BitSet());
    rows.deleted.set(0, Math.toIntExact(file.file().recordCount()));
    new GenericReader(shadow)
        .read(
            file,
            projection,
            row -> {
              int position = (int) positions.number(row);
              rows.deleted.clear(position);
              rows.hidden.set(position, hides.test(row));
            });
    return rows;
  }

  private DeleteFile write(DataFile file, BitSet positions) {
    PartitionSpec spec = requireNonNull(shadow.specs().get(file.specId()));
    StructLike partition = spec.isUnpartitioned() ? null : file.partition();
    if (TableUtil.formatVersion(shadow) < 3) {
      return PositionDeleteFiles.write(
          shadow, spec, partition, Map.of(file.location(), BitSetUtil.bitmapOf(positions)));
    }
    OutputFileFactory output =
        OutputFileFactory.builderFor(shadow, 0, 0).format(FileFormat.PUFFIN).build();
    DVFileWriter vectors = new BaseDVFileWriter(output, path -> null);
    try (vectors) {
      positions.stream()
          .forEach(position -> vectors.delete(file.location(), position, spec, partition));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write a scratch file", e);
    }
    return vectors.result().deleteFiles().get(0);
  }
}
