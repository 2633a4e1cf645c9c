package dev.thaw.storage.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.generic.Cell;
import dev.thaw.storage.generic.FileRows;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.scratch.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Hides rows with position deletes, so that a file still serves when only part of it is wanted. For
 * one thread.
 */
final class Cuts {
  private record Key(String file, Object hidden) {}

  private final Scratch scratch;
  private final Table draft;
  private final Map<Key, Cut> made = new HashMap<>();
  private final Set<Key> used = new HashSet<>();

  Cuts(Scratch scratch, Table draft) {
    this.scratch = scratch;
    this.draft = draft;
  }

  /** Hides those of the file's {@code offsets} that are not wanted. */
  Cut keeping(DataFile file, int offsetColumn, Range offsets, List<Range> wanted) {
    List<Range> hidden = offsets.without(wanted);
    return hidden.isEmpty()
        ? Cut.NONE
        : of(
            file,
            offsetColumn,
            hidden,
            offset ->
                offset instanceof Number number
                    && hidden.stream().anyMatch(range -> range.contains(number.longValue())));
  }

  Cut keeping(DataFile file, Layout.Topic topic) {
    return of(file, topic.column(), topic, name -> !topic.name().equals(name));
  }

  /** Forgets those that were not asked for since the last call. */
  void forgetUnused() {
    made.keySet().retainAll(used);
    used.clear();
  }

  private Cut of(DataFile file, int column, Object what, Predicate<@Nullable Object> hides) {
    Key key = new Key(file.location(), what);
    used.add(key);
    Cut cut = made.get(key);
    if (cut == null
        || cut.deletes()
            .filter(deletes -> !scratch.isReusable(scratch.expiry(deletes.location())))
            .isPresent()) {
      BitSet positions = find(file, column, hides);
      int rows = positions.cardinality();
      cut =
          new Cut(
              rows,
              rows == 0 || rows == file.recordCount()
                  ? Optional.empty()
                  : Optional.of(write(file, positions)));
      made.put(key, cut);
    }
    return cut;
  }

  private BitSet find(DataFile file, int column, Predicate<@Nullable Object> hides) {
    Schema projection = TypeUtil.select(draft.schema(), Set.of(column));
    Cell cell = Cell.of(projection, column);
    BitSet positions = new BitSet();
    AtomicInteger position = new AtomicInteger();
    new FileRows(draft)
        .read(
            IndexedFile.of(file),
            projection,
            row -> positions.set(position.getAndIncrement(), hides.test(cell.get(row))));
    return positions;
  }

  private DeleteFile write(DataFile file, BitSet positions) {
    PartitionSpec spec = requireNonNull(draft.specs().get(file.specId()));
    StructLike partition = spec.isUnpartitioned() ? null : file.partition();
    try {
      if (TableUtil.formatVersion(draft) >= 3) {
        DVFileWriter vectors =
            new BaseDVFileWriter(
                OutputFileFactory.builderFor(draft, 0, 0).format(FileFormat.PUFFIN).build(),
                path -> null);
        try (vectors) {
          positions.stream()
              .forEach(position -> vectors.delete(file.location(), position, spec, partition));
        }
        return vectors.result().deleteFiles().get(0);
      }
      PositionDeleteWriter<Record> writer =
          new GenericFileWriterFactory.Builder(draft)
              .deleteFileFormat(FileFormat.PARQUET)
              .build()
              .newPositionDeleteWriter(
                  OutputFileFactory.builderFor(draft, 0, 0)
                      .format(FileFormat.PARQUET)
                      .build()
                      .newOutputFile(),
                  spec,
                  partition);
      PositionDelete<Record> delete = PositionDelete.create();
      try (writer) {
        positions.stream().forEach(position -> writer.write(delete.set(file.location(), position)));
      }
      return writer.toDeleteFile();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write a scratch file", e);
    }
  }
}
