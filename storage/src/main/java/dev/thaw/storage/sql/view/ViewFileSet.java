package dev.thaw.storage.sql.view;

import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;

/** The files of one snapshot of a view, which a load collects. */
final class ViewFileSet {
  /** Whether the set starts with all the files of the real table's current snapshot. */
  final boolean includesTable;

  final PositionDeleteCache deleteCache;
  final List<DataFile> added = new ArrayList<>();
  final List<DataFile> removed = new ArrayList<>();
  final List<DeleteFile> deletes = new ArrayList<>();
  final List<DeleteFile> removedDeletes = new ArrayList<>();
  final Map<String, String> properties = new HashMap<>();

  /** Whether every file has the replacement columns, which can then take their final names. */
  boolean isFilled;

  ViewFileSet(boolean includesTable, PositionDeleteCache deleteCache) {
    this.includesTable = includesTable;
    this.deleteCache = deleteCache;
  }

  /** Adds a file that holds {@code offsets}, and hides those of them that are not wanted. */
  void addOnly(List<Range> wanted, DataFile file, Range offsets, int offsetColumn) {
    add(file, deleteCache.hidingOffsets(file, offsetColumn, offsets.without(wanted)));
  }

  void add(DataFile file, HiddenRows hidden) {
    if (!hidden.hidesAll(file)) {
      added.add(file);
      hidden.deletes().ifPresent(deletes::add);
    }
  }

  boolean removesAFileTwice() {
    return removed.stream().map(DataFile::location).distinct().count() < removed.size();
  }

  List<ContentFile<?>> files() {
    return Stream.of(added, removed, deletes).<ContentFile<?>>flatMap(List::stream).toList();
  }
}
