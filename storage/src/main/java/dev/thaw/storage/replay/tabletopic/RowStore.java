package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.tabletopic.sidecar.DeletedRowsFile;
import dev.thaw.storage.replay.tabletopic.sidecar.DigestFile;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberReader;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.roaringbitmap.RoaringBitmap;

/**
 * What is known of the rows that have numbers in one entry of a ledger. It comes from the sidecars,
 * or from a data file whose sidecars have not been written yet. It is thread-safe, and blocks.
 */
record RowStore(LedgerEntry entry, ShapedRows shaped, SidecarFolder sidecars) {
  /** A row's number, the index of its shape, and its digest in that shape. */
  record KnownRow(long number, int shape, Digest digest) {}

  /** Finds a file as the entry's snapshot has it, unless that has expired. */
  interface Sources {
    Optional<IndexedFile> find(NumberedFile file);
  }

  NumberReader numbers(NumberedFile file) {
    return findNumbers(file)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "the ledger's sidecar %s is missing. Restore it, or rewrite %s, whose rows then come again as new records"
                        .formatted(NumberReader.location(sidecars, file.id()), file.location())));
  }

  /** Returns the positions of the rows that are deleted in the entry, if they can be known. */
  Optional<RoaringBitmap> deleted(NumberedFile file, Sources sources) {
    return file.deletedId().isEmpty()
        ? Optional.of(new RoaringBitmap())
        : deletedFile(file).read().or(() -> sources.find(file).map(this::findDeleted));
  }

  /** Works out which rows the file's delete files remove. */
  RoaringBitmap findDeleted(IndexedFile file) {
    long rows = file.file().recordCount();
    if (!file.hasEqualityDeletes()) {
      return shaped.reader().deletedRows(file, new Range(0, rows));
    }
    RoaringBitmap deleted = RoaringBitmap.bitmapOfRange(0, rows);
    shaped
        .reader()
        .read(
            file,
            new Schema(MetadataColumns.ROW_POSITION),
            row -> deleted.remove(Math.toIntExact(row.get(0, Long.class))));
    deleted.runOptimize();
    return deleted;
  }

  /** Passes on the rows at these positions. Returns how many of them can no longer be known. */
  long read(NumberedFile file, RoaringBitmap positions, Sources sources, Consumer<KnownRow> sink) {
    RoaringBitmap left;
    try (NumberReader numbers = findNumbers(file).orElse(null)) {
      if (numbers == null) {
        return positions.getLongCardinality();
      }
      left =
          digestFile(file)
              .read(
                  positions,
                  (digest, position) -> {
                    long number = numbers.at(position);
                    sink.accept(new KnownRow(number, shapeOf(number), digest));
                  });
    }
    IndexedFile source = left.isEmpty() ? null : sources.find(file).orElse(null);
    RoaringBitmap unknown = left.clone();
    PositionSink wanted =
        (position, row) -> {
          if (unknown.checkedRemove(Math.toIntExact(position))) {
            sink.accept(row);
          }
        };
    // A second failure, after storage has given every byte, is the file's own.
    for (int attempt = 0; source != null && attempt < 2; attempt++) {
      try {
        digest(file, source, wanted);
        return 0;
      } catch (UnreadableFileException e) {
        MissingFiles.drain(shaped.reader().io(), source.location());
      }
    }
    return unknown.getLongCardinality();
  }

  /** {@code lengths} gives that of a sidecar by its name, or 0. */
  boolean isStored(NumberedFile file, ToLongFunction<String> lengths) {
    return hasDigests(file, lengths) && hasDeleted(file, lengths);
  }

  /** Writes the sidecars that the file lacks. Any replica would write the same bytes. */
  void store(NumberedFile file, IndexedFile source) {
    if (!hasDeleted(file, sidecars::length)) {
      deletedFile(file).write(findDeleted(source));
    }
    if (!hasDigests(file, sidecars::length)) {
      try (DigestFile.Writer digests = digestFile(file).create()) {
        digest(file, source, (position, row) -> digests.put(position, row.digest()));
        digests.finish();
      }
    }
  }

  DeletedRowsFile deletedFile(NumberedFile file) {
    return new DeletedRowsFile(sidecars, file.deletedId());
  }

  private interface PositionSink {
    void accept(long position, KnownRow row);
  }

  private void digest(NumberedFile file, IndexedFile source, PositionSink sink) {
    try (NumberReader numbers = numbers(file)) {
      shaped.read(
          source.withDeletes(List.of()),
          row -> {
            long number = numbers.at(row.position());
            if (number != NumberReader.NONE) {
              int shape = shapeOf(number);
              sink.accept(row.position(), new KnownRow(number, shape, row.digest(shape)));
            }
          });
    }
  }

  private boolean hasDigests(NumberedFile file, ToLongFunction<String> lengths) {
    return lengths.applyAsLong(digestFile(file).name()) == digestFile(file).length();
  }

  private boolean hasDeleted(NumberedFile file, ToLongFunction<String> lengths) {
    return file.deletedId().isEmpty() || lengths.applyAsLong(deletedFile(file).name()) > 0;
  }

  private Optional<NumberReader> findNumbers(NumberedFile file) {
    return file.hasConsecutiveNumbers()
        ? Optional.of(NumberReader.consecutive(file.first()))
        : NumberReader.open(sidecars, file.id());
  }

  private DigestFile digestFile(NumberedFile file) {
    return new DigestFile(sidecars, file.id(), file.rows());
  }

  private int shapeOf(long number) {
    return entry.segments().get(entry.segmentOf(0, number)).shape();
  }
}
