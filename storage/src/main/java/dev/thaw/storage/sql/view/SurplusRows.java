package dev.thaw.storage.sql.view;

import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.CommittedFile;
import dev.thaw.storage.table.offsets.FileRepeats;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * The rows of a real data file that a view must not show: other topics' rows, and repeats.
 *
 * @param replacesEntries whether one manifest entry replaces the file's several, which no delete
 *     can tell apart
 */
record SurplusRows(CommittedFile file, FileRepeats repeats, boolean replacesEntries) {
  static SurplusRows ofOtherTopics(CommittedFile file) {
    return new SurplusRows(file, FileRepeats.NONE, false);
  }

  /** Returns a test for these rows, which must be given all the file's rows in order. */
  Predicate<Record> matcher(Schema columns, TableLayout layout) {
    Predicate<Record> isRepeat = repeats.matcher(new RecordPositionReader(columns, layout));
    TableLayout.Topic topic = layout.topic().orElse(null);
    if (topic == null) {
      return isRepeat;
    }
    FieldAccessor names = FieldAccessor.of(columns, topic.column());
    return isRepeat.or(row -> !topic.name().equals(names.get(row)));
  }

  /** Hides these rows in a file set that includes the whole table. */
  void hide(HiddenRows hidden, ViewFileSet fileSet) {
    DataFile data = file.newest().file();
    boolean leaves = replacesEntries || hidden.hidesAll(data);
    if (leaves) {
      fileSet.removed.addAll(file.entries());
      fileSet.add(data, hidden);
    } else {
      hidden.deletes().ifPresent(fileSet.deletes::add);
    }
    // A file can have only one deletion vector, so the new one includes the old one's positions.
    if (leaves || hidden.deletes().filter(ContentFileUtil::isDV).isPresent()) {
      file.newest().deletes().stream()
          .filter(ContentFileUtil::isFileScoped)
          .forEach(fileSet.removedDeletes::add);
    }
  }
}
